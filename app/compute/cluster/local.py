"""The cluster that a server starts for itself: a child process, on loopback, with its own key."""

import json
import subprocess
import sys

from app.compute.cluster.certificates import Credentials
from app.errors import Unavailable
from app.settings import Settings

# -P: a folder named `app` in the working directory must not shadow ours.
CHILD = "from app.compute.cluster.entry_points import run_local; run_local()"
COMMAND = [sys.executable, "-P", "-c", CHILD]


class LocalCluster:
    """The child reads a line of configuration, then one role a line, and exits when stdin closes.

    It prints one line: its scheduler's address.
    """

    def __init__(self, settings: Settings, credentials: Credentials) -> None:
        self._process = subprocess.Popen(
            COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C must reach only the server, which stops the child.
        )
        needed = settings.model_dump(include={"device", "workers", "worker_memory", "log_level"})
        config = json.dumps({"settings": needed, "credentials": credentials})
        print(config, file=self._process.stdin, flush=True)
        self._started: set[str] = set()

    def start(self, roles: set[str]) -> None:
        """Start the workers of each role that has none yet."""
        for role in sorted(roles - self._started):
            print(role, file=self._process.stdin, flush=True)
            self._started.add(role)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def wait_for_address(self) -> str:
        assert self._process.stdout
        if address := self._process.stdout.readline().strip():
            return address
        raise Unavailable("The local Dask cluster did not start. Its error is in the log.")

    def stop(self) -> None:
        self._process.kill()  # Its workers exit with it.
        self._process.wait()

"""A real Postgres server of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

from tests.support.server import free_port

# Postgres refuses to run as root.
USER = "postgres" if os.geteuid() == 0 else None


def programs():
    """The folder with `pg_ctl`, which Debian keeps off the PATH; None if it is not installed."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")), shutil.which("pg_ctl")]
    return next((Path(each).resolve().parent for each in reversed(found) if each), None)


class Postgres:
    def __enter__(self):
        self.folder, self.port, self._numbers = Path(tempfile.mkdtemp()), free_port(), count()
        if USER:
            shutil.chown(self.folder, USER)
        self._run("initdb", "--auth=trust", "--username=curvecast", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "-o", options, "--log", self.folder / "log")

    def stop(self):
        """As in a crash: the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self):
        """The URL of an empty database."""
        server, name = (
            f"postgresql://curvecast@127.0.0.1:{self.port}",
            f"test_{next(self._numbers)}",
        )
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [programs() / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=USER, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

"""A real server with a training process for each core, and the calls that rows make to it."""

import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.peers import CORES, Json
from tests.support.server import ENDED, Server, until


def unstarted(scratch: Path, **settings: Any) -> Server:
    return Server(Path(tempfile.mkdtemp(dir=scratch)), **{"workers": CORES, **settings})


@contextmanager
def serving(scratch: Path, **settings: Any) -> Iterator[Server]:
    """Every classical worker has joined, and none has imported a model's library yet."""
    with unstarted(scratch, **settings) as server:
        server.http.timeout = 3600
        wait_for_workers(server)
        yield server


def wait_for_workers(server: Server) -> None:
    def joined() -> int:
        return sum(server.http.get("/ready").json().get("workers", {}).values())

    until(lambda: joined() == server.settings["workers"] + 1)  # One more serves forecasts.


def pid(server: Any) -> int:
    return server.process.pid


def upload_all(
    server: Server, series: Mapping[str, Any], kind: str = "pool", simulated: bool = True
) -> list[str]:
    for name, data in series.items():
        server.upload(name, data, kind, simulated=simulated)
    return list(series)


def leaderboard_of(server: Server, **request: Any) -> Json:
    """From POST to leaderboard. A benchmark in which anything failed has no time worth giving."""
    started, state = time.monotonic(), server.post("/benchmarks", request)
    while state["status"] not in ENDED:
        # Polling takes time from training, so it slows down, and adds a hundredth at most.
        time.sleep(min(max((time.monotonic() - started) / 100, 0.03), 1))
        state = server.get(f"/benchmarks/{state['id']}")
    if state["status"] != "succeeded":
        raise RuntimeError(
            f"The benchmark is {state['status']}: {state['error'] or state['failures']}"
        )
    return server.get("/leaderboard", benchmark=state["id"])

"""Mixed load on a real server while benchmarks run, counting 5xx replies and sampling memory.

    python -m benchmarks.soak [--minutes 10] [--callers 4] [--postgres]

It fails on any 5xx or dropped connection, or if memory in the last third of the run is more than
a tenth above the middle third. The first third is for libraries and caches to fill.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import httpx
import psutil

from app.sources.files import observations_csv
from tests.faults.layouts import PATIENCE, family
from tests.support.postgres import Postgres
from tests.support.server import ENDED, Server, pool

POOLS = [f"soak-{each}" for each in range(4)]
MODELS = ("auto", "xgboost", "trailing_1d")
HISTORY_ROWS = 360
GROWTH_ALLOWED = 0.1
Request = tuple[str, str, bytes | None]
Samples = list[dict[str, float]]


class Load:
    def __init__(self, server: Server, seconds: float) -> None:
        self.server, self.seconds = server, seconds
        self.data = {name: pool(seed, days=3000) for seed, name in enumerate(POOLS)}
        self.next_row = {name: count(HISTORY_ROWS) for name in POOLS}
        self.scratch = observations_csv(pool(seed=99), "pool")
        self.request = {"pools": POOLS, "models": MODELS}

    def prepare(self) -> None:
        for name, frame in self.data.items():
            self.server.upload(name, frame[:HISTORY_ROWS])
        first = self.server.post("/benchmarks", self.request)["id"]
        assert self.server.ended(first, 3 * PATIENCE)["status"] == "succeeded"
        self.ends = time.monotonic() + self.seconds

    def call(self, seed: int) -> Counter[int | str]:
        """One caller, which sends its next request as soon as it has a reply."""
        chance, http, replies = random.Random(seed), self.server.http, Counter[int | str]()
        while time.monotonic() < self.ends:
            name, model = chance.choice(POOLS), chance.choice(MODELS)
            (request,) = chance.choices(*zip(*self._mix(name, model), strict=True))
            method, path, body = request()
            try:
                reply = http.request(method, path, content=body)
            except httpx.TransportError as error:
                replies[type(error).__name__] += 1
                continue
            replies[reply.status_code] += 1
            if reply.is_server_error:
                print(method, path, reply.text, flush=True)
        return replies

    def _mix(self, name: str, model: str) -> Iterator[tuple[Callable[..., Request], int]]:
        """Each kind of request, with its share in a hundred."""
        reads = {
            f"/pools/{name}/forecast?model={model}": 35,
            "/leaderboard": 15,
            "/forecasts": 10,
            "/pools": 5,
            f"/pools/{name}/observations?limit=1000": 5,
            "/benchmarks?limit=10": 5,
            f"/benchmarks/1/predictions?series={name}&model={model}": 5,
            "/metrics": 3,
            "/ready": 3,
        }
        for path, share in reads.items():
            yield lambda path=path: ("GET", path, None), share
        yield lambda: ("POST", f"/pools/{name}/observations", self._new_row(name)), 8
        yield lambda: ("POST", f"/pools/{name}/observations", b"not,a\ntable"), 2
        yield lambda: ("POST", f"/pools/{name}-copy/observations", self.scratch), 2
        yield lambda: ("DELETE", f"/pools/{name}-copy", None), 2

    def _new_row(self, name: str) -> bytes:
        row = next(self.next_row[name]) % len(self.data[name])
        return observations_csv(self.data[name][row : row + 1], "pool")

    def watch(self) -> tuple[Counter[str], Samples]:
        """Keep a benchmark running. Gives how they ended, and megabytes in use each second."""
        endings, samples, current = Counter[str](), [], None
        while time.monotonic() < self.ends:
            current = current or self.server.post("/benchmarks", self.request)["id"]
            if (status := self.server.get(f"/benchmarks/{current}")["status"]) in ENDED:
                endings[status], current = endings[status] + 1, None
            api, *cluster = map(_megabytes, family(self.server.process))
            samples.append({"API": api, "cluster": sum(cluster)})
            time.sleep(1)
        return endings, samples


def _megabytes(process: psutil.Process) -> float:
    with suppress(psutil.NoSuchProcess):
        return process.memory_info().rss / 1e6
    return 0


def _is_level(samples: Samples, part: str) -> bool:
    third = max(len(samples) // 3, 1)
    pieces = (samples[:third], samples[third:-third] or samples, samples[-third:])
    first, middle, last = (statistics.median(each[part] for each in piece) for piece in pieces)
    print(f"{part} memory, median of each third: {first:.0f}, {middle:.0f}, {last:.0f} MB")
    return last <= middle * (1 + GROWTH_ALLOWED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--callers", type=int, default=4)
    parser.add_argument("--postgres", action="store_true")
    asked = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="curvecast-soak-"))
    print(f"The log is in {folder}", flush=True)
    with ExitStack() as stack:
        settings = {"workers": 2}
        if asked.postgres:
            settings["database_url"] = stack.enter_context(Postgres()).new_database()
        load = Load(stack.enter_context(Server(folder, **settings)), 60 * asked.minutes)
        load.prepare()
        threads = stack.enter_context(ThreadPoolExecutor(asked.callers))
        callers = threads.map(load.call, range(asked.callers))
        endings, samples = load.watch()
        replies = sum(callers, Counter[int | str]())

    failed = sum(n for status, n in replies.items() if isinstance(status, str) or status >= 500)
    print(f"{replies.total()} requests, {failed} of them 5xx or dropped: {dict(replies)}")
    print(f"Benchmarks that ended meanwhile: {dict(endings)}")
    level = [_is_level(samples, part) for part in ("API", "cluster")]
    sys.exit(0 if not failed and all(level) and endings.keys() <= {"succeeded"} else 1)


if __name__ == "__main__":
    main()

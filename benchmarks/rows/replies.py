"""How quickly the server starts, and answers with stored and with fresh results."""

import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import httpx
import pandas as pd

from benchmarks import samples
from benchmarks.harness import Line, Run, duration, measured, seconds_of, typical
from benchmarks.programs import ROOT
from benchmarks.serving import leaderboard_of, pid, serving, unstarted, upload_all, wait_for_workers
from tests.support.server import Server, environment, free_port, until

CONNECTIONS = 32
FRESH_MODELS = ["auto", "random_forest", "xgboost", "lstm", "transformer", "qnn", "qsvm_qnn"]


def start(run: Run) -> Iterator[Line]:
    healthy, ready, bare, memory = [], [], [], ""
    for _ in range(run.size(3, 1)):
        server = unstarted(run.scratch)
        healthy.append(seconds_of(server.start))
        try:
            with measured(pid(server)) as joining:
                wait_for_workers(server)
        finally:
            server.stop()
        ready.append(healthy[-1] + joining.seconds)
        memory = joining.memory
        with _bare_route() as (_, seconds):
            bare.append(seconds)
    yield Line(
        f"Start to a healthy `/health`, on a new database: median of {len(healthy)}",
        typical(healthy),
        f"bare FastAPI {typical(bare)}",
        target="under 3 s",
        met=statistics.median(healthy) < 3,
    )
    yield Line("Start until the classical workers have joined", typical(ready), memory=memory)


def stored(run: Run) -> Iterator[Line]:
    seconds = run.size(8, 1)
    with _bare_route() as (url, _):
        bare = _requests_per_second(url, seconds)
    with serving(run.scratch) as server:
        names = upload_all(server, samples.pools("pool", run.size(8, 2), run.size(365, 40)))
        leaderboard_of(server)
        paths = {
            "A stored forecast": f"/pools/{names[0]}/forecast",
            "The leaderboard": "/leaderboard",
        }
        for work, path in paths.items():
            server.get(path)
            with measured(pid(server)) as usage:
                ours = _requests_per_second(server.url + path, seconds)
            yield Line(
                f"{work}: wrk with {CONNECTIONS} connections for {seconds} s",
                f"{ours:,.0f} a second: {ours / bare:.0%} of the bare route",
                f"bare FastAPI {bare:,.0f} a second",
                usage.memory,
                "a third",
                ours >= bare / 3,
            )


def fresh(run: Run) -> Iterator[Line]:
    """A new observation arrives before each round of forecasts, so none of them is stored."""
    rounds = run.size(10, 2)
    frame = samples.pools("pool", 1, run.size(365, 40))["pool-0"]
    history, idle, busy = frame[: -2 * rounds], frame[-2 * rounds : -rounds], frame[-rounds:]
    with serving(run.scratch) as server:
        upload_all(server, {"fresh": history})
        leaderboard_of(server, models=FRESH_MODELS)
        first = [seconds_of(partial(_forecast, server, model)) for model in FRESH_MODELS]
        yield Line("Each model's first forecast, straight after its benchmark", typical(first))
        yield from _fresh_lines(server, idle, "when idle", 0.1)

        load = upload_all(server, samples.noise_pools("load", run.size(12, 4)))
        models = ["transformer", "lstm", "qsvm_qnn"]
        asked = {"pools": load, "protocol": "curve-paper", "models": models, "repeats": 10}
        path = f"/benchmarks/{server.post('/benchmarks', asked)['id']}"
        until(lambda: server.get(path)["progress"]["done"])
        lines = list(_fresh_lines(server, busy, "while a benchmark fills both cores", 1))
        if server.get(path)["status"] != "running":
            raise RuntimeError("The benchmark ended before the forecasts were timed.")
        yield from lines


def _fresh_lines(server: Server, rows: pd.DataFrame, when: str, limit: float) -> Iterator[Line]:
    seconds: dict[str, list[float]] = {model: [] for model in FRESH_MODELS}
    with measured(pid(server)) as usage:
        for at in range(len(rows)):
            upload_all(server, {"fresh": rows[at : at + 1]})
            for model, own in seconds.items():
                own.append(seconds_of(partial(_forecast, server, model)))
    medians = {model: statistics.median(own) for model, own in seconds.items()}
    slowest = max(max(own) for own in seconds.values())
    yield Line(
        f"A fresh forecast {when}: median of {len(rows)}",
        ", ".join(f"`{model}` {duration(each)}" for model, each in medians.items())
        + f" (slowest {duration(slowest)})",
        memory=usage.memory,
        target=f"under {duration(limit)}",
        met=max(medians.values()) < limit,
    )


def _forecast(server: Server, model: str) -> None:
    server.get("/pools/fresh/forecast", model=model)


@contextmanager
def _bare_route() -> Iterator[tuple[str, float]]:
    """Its URL, and the seconds that it took to start."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/health"

    def answers() -> bool:
        try:
            return client.get(url).is_success
        except httpx.TransportError:
            return False

    command = [sys.executable, "-m", "benchmarks.peers.bare", str(port)]
    with (
        httpx.Client(trust_env=False) as client,
        subprocess.Popen(command, cwd=ROOT, env=environment()) as process,
    ):
        try:
            yield url, seconds_of(lambda: until(answers))
        finally:
            process.terminate()


def _requests_per_second(url: str, seconds: int) -> float:
    command = ["wrk", "--threads=1", f"--connections={CONNECTIONS}", f"--duration={seconds}s", url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rate = re.search(r"Requests/sec:\s+([\d.]+)", report)
    if not rate or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"Some requests failed:\n{report}")
    return float(rate[1])

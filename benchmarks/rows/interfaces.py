"""Every other feature through HTTP, the command line and Python, on a small and a large input."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from app.forecasting.targets import Kind
from app.sources.files import observations_csv
from app.times import HOUR
from benchmarks import samples
from benchmarks.harness import Line, Run, Usage, measured
from benchmarks.programs import OUR_PYTHON, run_command, run_program
from benchmarks.serving import leaderboard_of, pid, serving, upload_all
from tests.support.server import CURVECAST, Server, until
from tests.support.stand_ins.outside import BinanceStandIn, CurveStandIn

Timings = Iterator[tuple[str, Usage]]
POOL = "/pools/pool-0"
READS = [
    "/",
    "/openapi.json",
    "/ready",
    "/metrics",
    "/catalogue",
    "/models",
    "/schedule",
    "/pools",
    POOL,
    f"{POOL}/observations?limit=10000",
    f"{POOL}/observations?format=csv",
    f"{POOL}/history",
    f"{POOL}/forecast",
    f"{POOL}/forecast?level=0.8",
    f"{POOL}/forecast?model=xgboost,smoothing",
    "/forecasts",
    f"{POOL}/track-record",
    "/benchmarks",
    "/benchmarks/1",
    "/leaderboard?sort=mae",
    "/leaderboard?series=pool-0",
    "/leaderboard?format=csv",
    "/benchmarks/1/scores",
    "/benchmarks/1/predictions?series=pool-0&model=auto",
    "/benchmarks/1/predictions?format=csv",
    "/benchmarks/1/ensembles",
    "/benchmarks/1/backtest",
    "/benchmarks/1/backtest?amount_usd=1000000",
    f"{POOL}/events",
    "/plan?amount_usd=1000000",
    "/report?amount_usd=1000000&format=html",
]
COMMANDS = [
    "--help",
    "import pools --simulated",
    "benchmark",
    "leaderboard",
    "forecast pool-0",
    "forecast",
    "plan --amount 1000000",
    "report --amount 1000000",
    "export observations pool-0",
    "export predictions",
    "backup copy",
    "reproduce curve pools --models xgboost --noise-series 1 --simulated",
    "reproduce crypto coins --models knn,svr --simulated",
]


@dataclass(frozen=True)
class Input:
    count: int
    days: int
    hours_apart: int

    def __str__(self) -> str:
        return f"{self.count} pools of {24 * self.days // self.hours_apart:,} rows"

    @cached_property
    def pools(self) -> dict[str, pd.DataFrame]:
        return samples.pools("pool", self.count, self.days, self.hours_apart * HOUR)

    @cached_property
    def long_table(self) -> pd.DataFrame:
        table = pd.concat(self.pools, names=["unique_id", None]).reset_index(level="unique_id")
        return table.assign(time=pd.to_datetime(table["time"], unit="us"))


def http(run: Run) -> Iterator[Line]:
    return _lines(run, "HTTP", _requests)


def command_line(run: Run) -> Iterator[Line]:
    return _lines(run, "The command line, on a local database", _commands)


def python(run: Run) -> Iterator[Line]:
    return _lines(run, "Python, each in a new process", _calls)


def _lines(run: Run, title: str, timed: Callable[[Path, Input], Timings]) -> Iterator[Line]:
    inputs = run.size((Input(2, 60, 6), Input(8, 240, 1)), (Input(2, 30, 6), Input(2, 40, 6)))
    small, large = (dict(timed(run.scratch, each)) for each in inputs)
    yield Line(f"**{title}**", f"**{inputs[1]}**", f"**{inputs[0]}**")
    for work, usage in large.items():
        yield Line(work, usage.time, small[work].time, usage.memory)


def _requests(scratch: Path, given: Input) -> Timings:
    """Each is made once, so no reply comes from the cache."""
    with (
        CurveStandIn(given.days) as curve,
        BinanceStandIn() as binance,
        serving(
            scratch, curve_url=curve.url, curve_api_url=curve.url, binance_url=binance.url
        ) as server,
    ):
        for work, step in _steps(server, given).items():
            with measured(pid(server)) as usage:
                step()
            yield work, usage


def _steps(server: Server, given: Input) -> dict[str, Callable[[], object]]:
    def call(method: str, path: str, body: bytes | None = None) -> Callable[[], object]:
        return lambda: server.http.request(method, path, content=body).raise_for_status()

    files = {name: observations_csv(frame, "pool") for name, frame in given.pools.items()}
    benchmark = partial(leaderboard_of, server, pools=list(files))
    table = given.long_table.to_parquet(index=False)
    return {
        "Upload each pool as CSV": partial(upload_all, server, files),
        "Upload them again, as one Parquet table": call(
            "POST", "/pools/observations?simulated=true", table
        ),
        **{
            f"Upload one pool as {format}": partial(upload_all, server, {format: file})
            for format, file in _other_formats(files["pool-0"]).items()
        },
        "The default benchmark, on cold workers": benchmark,
        **{f"`GET {path}`": call("GET", path) for path in READS},
        "A benchmark with 3 folds, 6 hours ahead": partial(benchmark, folds=3, horizon_hours=6),
        "Sync a pool from a stand-in for Curve": partial(_sync, server, "/pools/3pool/sync"),
        "Sync a coin from a stand-in for Binance": partial(_sync, server, "/coins/btc/sync"),
        **{f"`DELETE {path}`": call("DELETE", path) for path in ("/benchmarks/1", POOL)},
    }


def _other_formats(csv: bytes) -> dict[str, bytes]:
    table = pd.read_csv(io.BytesIO(csv))
    table.to_excel(workbook := io.BytesIO(), index=False)
    return {"JSON": table.to_json(orient="records").encode(), "Excel": workbook.getvalue()}


def _sync(server: Server, path: str) -> None:
    server.post(path)
    until(lambda: server.get(path)["status"] in ("succeeded", "failed"))
    if error := server.get(path)["error"]:
        raise RuntimeError(f"The sync failed: {error}")


def _commands(scratch: Path, given: Input) -> Timings:
    folder = scratch / str(given)
    coins = samples.coins(given.count // 2, 420 + given.days)
    kinds: dict[Kind, dict[str, pd.DataFrame]] = {"pool": given.pools, "coin": coins}
    for kind, series in kinds.items():
        (folder / f"{kind}s").mkdir(parents=True)
        for name, frame in series.items():
            (folder / f"{kind}s" / f"{name}.csv").write_bytes(observations_csv(frame, kind))

    def timed(command: str, where: Path = folder) -> Usage:
        return run_command([*CURVECAST, *command.split()], where)[1]

    for command in COMMANDS:
        yield f"`curvecast {command}`", timed(command)
    (empty := folder / "empty").mkdir()
    yield "`curvecast restore`", timed("restore ../copy", empty)
    with serving(folder) as server:
        command = "import pools --simulated --url"
        yield f"`curvecast {command} URL`", timed(f"{command} {server.url}")


def _calls(scratch: Path, given: Input) -> Timings:
    given.long_table.to_parquet(file := scratch / "pools.parquet", index=False)
    for function in ("benchmark", "forecast"):
        job = {"function": function, "file": str(file)}
        yield (
            f"Import `curvecast`, and `{function}(frame)`",
            run_program(OUR_PYTHON, "ours.frames", job)[1],
        )

"""How time grows with pools and rows, and shrinks with workers."""

import statistics
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import pandas as pd

from app.services.forecasts.read import USUAL_HOURS
from app.sources.files import observations_csv
from app.sources.simulator import FEE, with_rewards
from app.times import DAY, HOUR
from benchmarks import samples
from benchmarks.harness import Line, Run, Usage, duration, measured, seconds_of, times, typical
from benchmarks.serving import leaderboard_of, pid, serving, upload_all
from tests.support.server import Server

LARGE_PLAN = {"amount_usd": 1e8, "gas_usd": 20, "max_share": 0.1, "max_tvl_share": 0.1}
KERNEL_MODELS = ["svr", "knn", "qsvm_qnn"]
WORKER_MODELS = ["random_forest", "xgboost", "lstm"]


def many_pools(run: Run) -> Iterator[Line]:
    count, days = run.size((500, 365), (5, 40))
    with serving(run.scratch) as server:
        upload_all(server, samples.pools("pool", count, days))
        with measured(pid(server)) as usage:
            leaderboard_of(server, models=["auto"])
        yield Line(
            f"`auto` on {count} pools with {days} days of six-hourly rows",
            usage.time,
            memory=usage.memory,
            target="under 5 minutes",
            met=usage.seconds < 300,
        )
        with measured(pid(server)) as first:
            ranking = server.get("/forecasts")
        if ranking["unranked"]:
            raise RuntimeError(f"Some pools have no forecast: {ranking['unranked'][:3]}")
        # A filter that every pool passes, different each time, gets past the cache of replies.
        read = [seconds_of(partial(server.get, "/forecasts", min_tvl=each)) for each in range(1, 6)]
        cached = [seconds_of(partial(server.get, "/forecasts", min_tvl=5)) for _ in range(5)]
    for when, seconds in (
        ("the first time", [first.seconds]),
        ("from the database", read),
        ("from the cache of replies", cached),
    ):
        yield Line(
            f"`GET /forecasts` for them, {when}",
            typical(seconds) if len(seconds) > 1 else duration(seconds[0]),
            memory=first.memory,
            target="under 200 ms",
            met=statistics.median(seconds) < 0.2,
        )


def total_yield(run: Run) -> Iterator[Line]:
    count, days = run.size((500, 365), (5, 40))
    pools = samples.pools("pool", count, days, DAY)
    quoted = {
        name: with_rewards(frame, seed, 3, 1).assign(amplification=1000.0, fee=FEE)
        for seed, (name, frame) in enumerate(pools.items())
    }
    with serving(run.scratch) as server:
        upload_all(server, quoted)
        for hours in USUAL_HOURS:
            rank = partial(server.get, "/forecasts", target="total_yield", horizon_hours=hours)
            with measured(pid(server)) as first:
                if unranked := rank()["unranked"]:
                    raise RuntimeError(f"Some pools have no forecast: {unranked[:3]}")
            read = [seconds_of(partial(rank, min_tvl=each)) for each in range(1, 8)]
            yield Line(
                f"{count} untested pools by total yield over {hours} hours, once stored",
                typical(read),
                f"the first time {first.time}",
                first.memory,
                "under 200 ms",
                statistics.median(read) < 0.2,
            )
        hold = ",".join(f"{name}:200000" for name in [*pools][::10])
        for title, terms in (
            ("$100,000", {"amount_usd": 1e5}),
            ("$100M, with a tenth of them held, gas and limits", LARGE_PLAN | {"hold": hold}),
        ):
            runs = [seconds_of(partial(server.get, "/plan", **terms)) for _ in range(7)]
            yield Line(
                f"A plan over those pools, with slippage, for {title}",
                typical(runs),
                target="under 300 ms",
                met=statistics.median(runs) < 0.3,
            )


def growth(run: Run) -> Iterator[Line]:
    days, count = run.size((80, 4), (12, 1))
    long = [samples.pools(f"days-{each}", 1, each, HOUR) for each in (days, 10 * days)]
    wide = [samples.pools(f"of-{each}", each, run.size(365, 30)) for each in (count, 10 * count)]
    with serving(run.scratch) as server:
        _steps(server, samples.pools("warm-up", 4, 30), KERNEL_MODELS)
        for sizes, inputs, others in (
            (f"{24 * days:,} to {240 * days:,} rows", long, KERNEL_MODELS),
            (f"{count} to {10 * count} pools", wide, []),
        ):
            small, large = (_steps(server, pools, others) for pools in inputs)
            for step, usage in large.items():
                ratio = usage.seconds / small[step].seconds
                yield Line(
                    f"From {sizes}: {step}",
                    f"{usage.time}: {times(ratio)} as long",
                    f"a tenth of the size {small[step].time}",
                    usage.memory,
                    "12 times at most",
                    ratio <= 12,
                )


def _steps(
    server: Server, pools: Mapping[str, pd.DataFrame], others: list[str]
) -> dict[str, Usage]:
    """What each step takes when these are the only pools."""
    files = {name: observations_csv(frame, "pool") for name, frame in pools.items()}
    steps: dict[str, Callable[[], object]] = {
        "upload": partial(upload_all, server, files),
        **{
            f"benchmark of `{model}`": partial(leaderboard_of, server, models=[model])
            for model in ("auto", *others)
        },
        "first `GET /forecasts`": partial(server.get, "/forecasts"),
    }
    usages = {}
    for name, step in steps.items():
        with measured(pid(server)) as usages[name]:
            step()
    for name in pools:
        server.http.delete(f"/pools/{name}").raise_for_status()
    return usages


def workers(run: Run) -> Iterator[Line]:
    """The two servers take turns, so that a change in the machine's speed falls on both."""
    count, days, rounds = run.size((6, 365, 3), (2, 30, 1))
    benchmark = partial(leaderboard_of, protocol="curve-paper", models=WORKER_MODELS)
    with serving(run.scratch, workers=1) as one, serving(run.scratch, workers=2) as two:
        for server in (one, two):
            benchmark(server, pools=upload_all(server, samples.noise_pools("warm-up", 4, 30)))
            pools = upload_all(server, samples.noise_pools("pool", count, days))
        turns = [
            [seconds_of(partial(benchmark, server, pools=pools)) for server in (one, two)]
            for _ in range(rounds)
        ]
    alone, together = map(statistics.fmean, zip(*turns, strict=True))
    yield Line(
        f"Two warm workers: the Curve paper's forest, XGBoost and LSTM on {count} pools, "
        f"mean of {rounds}",
        f"{duration(together)}: {times(alone / together)} as fast",
        f"one worker {duration(alone)}",
        target="1.8 times as fast",
        met=alone / together >= 1.8,
    )

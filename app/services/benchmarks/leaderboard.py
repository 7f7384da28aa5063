"""A finished benchmark's leaderboard and scores."""

from collections.abc import Iterator
from typing import get_args

import numpy as np
from sqlalchemy.orm import Session

from app.errors import Invalid, NotFound
from app.forecasting.spec import Spec
from app.forecasting.targets import default_target
from app.remedies import drop_option, run_benchmark
from app.schemas.leaderboard import HigherIsBetter, Leaderboard, LeaderboardQuery, ScoreList, Sort
from app.services.benchmarks import read
from app.services.benchmarks.boards import board_of, requested_members
from app.services.benchmarks.comparisons import with_reference
from app.services.benchmarks.predictions import no_result
from app.services.runtime import Runtime
from app.services.series.lookup import choices, normalised
from app.store import benchmarks
from app.store.tables import BenchmarkRow, Json

CHOSEN_BY = {"target", "protocol", "horizon_hours", "simulated"}


def leaderboard(runtime: Runtime, query: LeaderboardQuery) -> Leaderboard:
    name = normalised(query.series) if query.series else None
    with runtime.database.read() as session:
        benchmark = _chosen(session, query, name)
        members = requested_members(session, benchmark, name, query.kind)
        if not name and board_of(benchmark, "pool") == board_of(benchmark, "coin"):  # From 0.1.0.
            members = benchmarks.members(session, benchmark.id)
        kind = members[0].kind if len({each.kind for each in members}) == 1 else None
        if query.kind and not kind:
            raise Invalid(f"Benchmark {benchmark.id} has one board for both kinds. Run it again.")
        if name:
            rows = benchmarks.scores(session, benchmark.id, name)
        else:
            rows = board_of(benchmark, members[0].kind)
        if not rows:
            raise no_result(session, benchmark, name, None)
        reference = ", ".join(sorted({each.reference for each in members}))
        if (asked := (query.reference or reference).strip().lower()) != reference:
            rows, reference = with_reference(session, benchmark, members, rows, asked), asked
        failed = read.failures(session, benchmark.id, kind, name)
        tests = read.stationarity(session, benchmark)
    protocol, erratic = benchmark.spec.protocol, read.erratic_names(members)
    left_out = protocol.cleans and len(erratic) < len(members)
    return Leaderboard(
        benchmark=benchmark.id,
        target=members[0].spec.target.name,
        protocol=protocol.name,
        horizon_hours=benchmark.spec.horizon_hours,
        covariates=benchmark.spec.covariates,
        simulated=benchmark.simulated,
        kind=kind,
        series=name,
        unit=protocol.unit,
        reference=reference,
        sort=query.sort or protocol.ranking,
        rows=_ranked(rows, query.sort or protocol.ranking),
        failures=failed,
        flags=read.flags_of(members),
        caution=" ".join(_cautions(rows, erratic, left_out)) or None,
        stationarity={each.name: tests[each.name] for each in members if each.name in tests},
    )


def scores(runtime: Runtime, benchmark_id: int) -> ScoreList:
    with runtime.database.read() as session:
        benchmark = read.require_finished(session, benchmark_id)
        items = benchmarks.scores(session, benchmark_id)
    return ScoreList(benchmark=benchmark_id, simulated=benchmark.simulated, items=items)


def _chosen(session: Session, query: LeaderboardQuery, series: str | None) -> BenchmarkRow:
    wanted = query.model_dump(include=CHOSEN_BY, exclude_none=True)

    def differences(each: BenchmarkRow) -> list[str]:
        own = each.spec.to_dict() | {"simulated": each.simulated}
        return [key for key in wanted if own[key] != wanted[key]]

    if query.benchmark:
        benchmark = read.require_finished(session, query.benchmark)
        if differing := differences(benchmark):
            cause = f"Benchmark {benchmark.id} is not of the sort that was asked for."
            raise Invalid(cause, drop_option(differing[0]))
        return benchmark
    for name in dict.fromkeys([series, None]):  # Failing that any, whose error can say why.
        finished = benchmarks.finished(session, name, query.kind)
        if matching := [each for each in finished if not differences(each)]:
            return max(matching, key=_preference)
    such = " such" if wanted or query.kind else ""
    raise NotFound(f"No{such} benchmark has finished yet.", run_benchmark())


def _preference(benchmark: BenchmarkRow) -> tuple[int, ...]:
    """Real data first, then the default target, protocol and horizon, then the newest."""
    spec, default = benchmark.spec, Spec(default_target(benchmark.spec.target.kind))
    return (
        not benchmark.simulated,
        spec.target == default.target,
        spec.protocol.name == default.protocol.name,
        spec.horizon == default.horizon,
        # A scheduled run on coins must not displace the pools.
        not benchmark.scheduled or spec.target.kind == "pool",
        benchmark.id,
    )


def _cautions(rows: list[Json], erratic: list[str], left_out: bool) -> Iterator[str]:
    if erratic:
        outcome = "are left out of this board" if left_out else "say nothing about real pools"
        yield f"Erratic prices: {choices(erratic)}. Scores on them {outcome}."
    if outside := [row["model"] for row in rows if row.get("outside")]:
        yield f"Outside forecasts, which nobody has checked for a leak: {choices(outside)}."


def _ranked(rows: list[Json], sort: Sort) -> list[Json]:
    sign = -1 if sort in get_args(HigherIsBetter) else 1

    def order(row: Json) -> tuple[float, ...]:
        return -row["series_count"], sign * row.get(sort, sign * np.inf), row["mae"]

    by_name = sorted(rows, key=lambda row: (not row["baseline"], row["model"]))
    return [row | {"rank": rank} for rank, row in enumerate(sorted(by_name, key=order), 1)]

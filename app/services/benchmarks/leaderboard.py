"""A finished benchmark's leaderboard and scores."""

from typing import get_args

import numpy as np
from sqlalchemy.orm import Session

from app.errors import Invalid, NotFound
from app.forecasting.spec import Spec
from app.forecasting.targets import Kind, default_target
from app.schemas.leaderboard import HigherIsBetter, Leaderboard, LeaderboardQuery, ScoreList, Sort
from app.services.benchmarks import read
from app.services.benchmarks.predictions import no_result
from app.services.runtime import Runtime
from app.services.series.lookup import choices, normalised
from app.store import benchmarks
from app.store.tables import BenchmarkRow, Json, MemberRow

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
        failed = read.failures(session, benchmark.id, kind, name)
        tests = read.stationarity(session, benchmark)
    protocol, erratic = benchmark.spec.protocol, read.erratic_names(members)
    return Leaderboard(
        benchmark=benchmark.id,
        target=members[0].spec.target.name,
        protocol=protocol.name,
        horizon_hours=benchmark.spec.horizon_hours,
        simulated=benchmark.simulated,
        kind=kind,
        series=name,
        unit=protocol.unit,
        reference=", ".join(sorted({each.reference for each in members})),
        sort=query.sort or protocol.ranking,
        rows=_ranked(rows, query.sort or protocol.ranking),
        failures=failed,
        flags=read.flags_of(members),
        caution=_caution(erratic, protocol.cleans and len(erratic) < len(members)),
        stationarity={each.name: tests[each.name] for each in members if each.name in tests},
    )


def requested_members(
    session: Session, benchmark: BenchmarkRow, series: str | None, kind: Kind | None
) -> list[MemberRow]:
    """One series, or all of one kind: by default the pools, if any was scored."""
    members = benchmarks.members(session, benchmark.id)
    if not (members := [each for each in members if series in (None, each.name)]):
        raise no_result(session, benchmark, series, None)
    has_pools = any(m.kind == "pool" for m in members) and (series or board_of(benchmark, "pool"))
    kind = kind or ("pool" if has_pools else "coin")
    if not (members := [each for each in members if each.kind == kind]):
        raise NotFound(f"Benchmark {benchmark.id} has no such {kind}. Leave out `kind`.")
    return members


def board_of(benchmark: BenchmarkRow, kind: Kind) -> list[Json]:
    """Release 0.1.0 kept one board for both kinds."""
    return [row for row in benchmark.leaderboard or () if row.get("kind", kind) == kind]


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
            raise Invalid(f"Benchmark {benchmark.id} has another {differing[0]}. Leave one out.")
        return benchmark
    for name in dict.fromkeys([series, None]):  # Failing that any, whose error can say why.
        finished = benchmarks.finished(session, name, query.kind)
        if matching := [each for each in finished if not differences(each)]:
            return max(matching, key=_preference)
    such = " such" if wanted or query.kind else ""
    raise NotFound(f"No{such} benchmark has finished yet. Start one with POST /benchmarks.")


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


def _caution(erratic: list[str], left_out: bool) -> str | None:
    if not erratic:
        return None
    outcome = "are left out of this board" if left_out else "say nothing about real pools"
    return f"Erratic prices: {choices(erratic)}. Scores on them {outcome}."


def _ranked(rows: list[Json], sort: Sort) -> list[Json]:
    sign = -1 if sort in get_args(HigherIsBetter) else 1

    def order(row: Json) -> tuple[float, ...]:
        return -row["series_count"], sign * row.get(sort, sign * np.inf), row["mae"]

    by_name = sorted(rows, key=lambda row: (not row["baseline"], row["model"]))
    return [row | {"rank": rank} for rank, row in enumerate(sorted(by_name, key=order), 1)]

"""Models against each other: any one as the reference, pairwise wins, and importance."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from statistics import fmean, geometric_mean

import numpy as np
from sqlalchemy.orm import Session

from app.errors import NotFound
from app.forecasting.arrays import Floats
from app.forecasting.data.predictions import aligned, scored_rows
from app.forecasting.evaluation import metrics
from app.forecasting.evaluation.scores import Score, against, by_model, skill_and_verdict
from app.forecasting.targets import Kind
from app.remedies import run_benchmark
from app.schemas.leaderboard import FamilyImportance, Importance, Matchup, Wins
from app.services.benchmarks.boards import left_off_board, requested_members, rivals
from app.services.benchmarks.predictions import no_result
from app.services.benchmarks.read import require_finished
from app.services.runtime import Runtime
from app.store import benchmarks
from app.store.tables import BenchmarkRow, Json, MemberRow

TIE = 1e-9


def with_reference(
    session: Session,
    benchmark: BenchmarkRow,
    members: Sequence[MemberRow],
    rows: Sequence[Json],
    reference: str,
) -> list[Json]:
    """The board's rows, with skill and verdicts on the series that the reference finished too."""
    if not (models := by_model([*_scores_against(session, benchmark, members, reference)])):
        raise no_result(
            session, benchmark, members[0].name if len(members) == 1 else None, reference
        )
    shown = [row for row in rows if row["model"] in models]
    return [row | skill_and_verdict(models[row["model"]], rivals(shown)) for row in shown]


def wins(runtime: Runtime, benchmark_id: int, kind: Kind | None) -> Wins:
    benchmark, scores = _board_scores(runtime, benchmark_id, kind)
    errors = defaultdict[str, dict[str, float]](dict)
    for each in scores:
        errors[each["model"]][each["series"]] = each["mae"]
    items, rates = [], defaultdict[str, list[float]](list)
    for model, rival in permutations(errors, 2):
        if shared := sorted(errors[model].keys() & errors[rival]):
            own, other = (np.array([errors[m][name] for name in shared]) for m in (model, rival))
            items.append(_matchup(model, rival, metrics.error_ratio(own, other)))
            rates[model].append(items[-1].win_rate)
    order = sorted(rates, key=lambda model: (-fmean(rates[model]), model))
    items.sort(key=lambda each: (order.index(each.model), order.index(each.rival)))
    return Wins(benchmark=benchmark_id, simulated=benchmark.simulated, models=order, items=items)


def importance(runtime: Runtime, benchmark_id: int, kind: Kind | None) -> Importance:
    benchmark, scores = _board_scores(runtime, benchmark_id, kind)
    if not benchmark.importance:
        raise NotFound(
            f"Benchmark {benchmark_id} did not measure importance.", run_benchmark(importance=True)
        )
    ratios = defaultdict[tuple[str, str], list[float]](list)
    for each in scores:
        for family, ratio in each.get("importance", {}).items():
            ratios[each["model"], family].append(ratio)
    items = [
        FamilyImportance(
            model=model,
            family=family,
            importance=geometric_mean(own) - 1,
            lowest=min(own) - 1,
            highest=max(own) - 1,
            series_count=len(own),
        )
        for (model, family), own in ratios.items()
    ]
    items.sort(key=lambda each: (each.model, -each.importance, each.family))
    return Importance(benchmark=benchmark_id, simulated=benchmark.simulated, items=items)


def _scores_against(
    session: Session, benchmark: BenchmarkRow, members: Sequence[MemberRow], reference: str
) -> Iterator[Score]:
    """Errors over time are stored for the first seed alone, so the test's variance is from that."""
    protocol, erratic = benchmark.spec.protocol, left_off_board(benchmark, members)
    for name in (each.name for each in members):
        found = benchmarks.predictions(session, benchmark.id, series=[name]).get(name, {})
        if reference in found:
            tables = aligned([scored_rows(each) for each in found.values()])
            errors = [metrics.absolute_errors(protocol, each) for each in tables]
            measured = {row["model"]: row for row in benchmarks.scores(session, benchmark.id, name)}
            by_name, origins = dict(zip(found, errors, strict=True)), tables[0]["origin"]
            horizon = benchmark.spec.horizon
            yield from against(reference, measured, by_name, origins, horizon, name in erratic)


def _board_scores(
    runtime: Runtime, benchmark_id: int, kind: Kind | None
) -> tuple[BenchmarkRow, list[Json]]:
    """Each model's on each series that counts for the board of that kind."""
    with runtime.database.read() as session:
        benchmark = require_finished(session, benchmark_id)
        members = requested_members(session, benchmark, None, kind)
        names, erratic = {each.name for each in members}, left_off_board(benchmark, members)
        scores = [e for e in benchmarks.scores(session, benchmark_id) if e["series"] in names]
    return benchmark, [each for each in scores if each["series"] not in erratic] or scores


def _matchup(model: str, rival: str, ratios: Floats) -> Matchup:
    won, lost = int((ratios < 1 - TIE).sum()), int((ratios > 1 + TIE).sum())
    return Matchup(
        model=model,
        rival=rival,
        wins=won,
        ties=len(ratios) - won - lost,
        losses=lost,
        win_rate=(len(ratios) + won - lost) / (2 * len(ratios)),
        skill=float(metrics.skill(ratios)),
    )

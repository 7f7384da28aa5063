"""Which series a benchmark request means."""

from typing import get_args

from sqlalchemy.orm import Session

from app.errors import Invalid, TooLarge
from app.forecasting.targets import TARGETS, Kind
from app.remedies import add_series
from app.schemas.benchmarks import MAX_BENCHMARK_SERIES, BenchmarkRequest
from app.schemas.syncs import SyncRequest
from app.services.series.lookup import (
    choices,
    chosen_target,
    lacking,
    normalised,
    real_or_simulated,
    require,
)
from app.services.syncs.submit import queue_sync
from app.sources import catalogue
from app.store import series
from app.store.tables import SeriesRow


def select_series(session: Session, request: BenchmarkRequest, default: Kind) -> list[SeriesRow]:
    """Pools first. A named series that has a source but no data is queued for a sync."""
    if request.pools is None and request.coins is None:
        kind = request.kind or (request.target and TARGETS[request.target].kind)
        kinds = [kind] if kind else [default, *get_args(Kind)]
        candidates = (real_or_simulated(series.listed(session, each)) for each in kinds)
        chosen = next(filter(None, candidates), [])
        chosen = [each for each in chosen if not _lacks_target(each, request)] or chosen
    else:
        chosen = _named(session, "pool", request.pools) + _named(session, "coin", request.coins)
    if not chosen:
        raise Invalid(
            "There is nothing to benchmark. "
            "A pool in the catalogue, such as steth, need only be named.",
            add_series("pool"),
        )
    for each in chosen:
        if problem := _lacks_target(each, request):
            raise problem
    if len(chosen) > MAX_BENCHMARK_SERIES:
        raise TooLarge(f"A benchmark takes at most {MAX_BENCHMARK_SERIES:,} series. Name fewer.")
    simulated = [each.name for each in chosen if each.simulated]
    if 0 < len(simulated) < len(chosen):
        raise Invalid(
            f"Real and simulated series never share a benchmark. Leave out {choices(simulated)}, "
            "or benchmark only those."
        )
    if len({each.name for each in chosen}) < len(chosen):
        raise Invalid("A pool and a coin have the same name. Benchmark them separately.")
    return chosen


def _lacks_target(record: SeriesRow, request: BenchmarkRequest) -> Invalid | None:
    return lacking(record, chosen_target(record.kind, request.target))


def _named(session: Session, kind: Kind, names: list[str] | None) -> list[SeriesRow]:
    chosen = []
    for name in sorted({normalised(each) for each in names or ()}):
        record = series.find(session, kind, name)
        if not (record and record.observations):
            if (record and record.sync) or catalogue.find(kind, name):
                record = queue_sync(session, kind, name, SyncRequest())
            elif record:
                raise Invalid(f"{name} has no observations left.", add_series(kind))
        chosen.append(record or require(session, kind, name))
    return chosen

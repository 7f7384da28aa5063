"""Every change of a series' rows ends here, with all that follows from them."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd
from sqlalchemy.orm import Session

from app.errors import Conflict, TooLarge
from app.forecasting.data.series import QUOTES
from app.forecasting.data.summary import Extent, summarise
from app.forecasting.events.detectors import UNRANKED, EventKind
from app.forecasting.events.history import History
from app.forecasting.events.losses_and_jumps import MONTH
from app.forecasting.targets import TARGETS, TOTAL_YIELD, Kind, Target, default_target
from app.forecasting.total_yield.index import to_series
from app.services.forecasts.track_record import record_outcomes
from app.services.runtime import Runtime
from app.services.series.merge import Merged
from app.sources import catalogue, denominations
from app.store import benchmarks, parquet, series
from app.store.database import invalidate_caches
from app.store.tables import Json, SeriesRow

MAX_STORED_SERIES = 10_000
REPLACED_SHARE = 0.05  # With more of its tested steps changed, a series counts as untested.


def find_or_create(session: Session, kind: Kind, name: str, simulated: bool) -> SeriesRow:
    record = series.find(session, kind, name)
    if record and record.version == 0 and not record.active_sync:
        session.delete(record)  # All that a failed first sync left.
        record = None
    if record is None:
        if series.count(session) >= MAX_STORED_SERIES:
            raise TooLarge(f"There are {MAX_STORED_SERIES:,} series already. Delete some first.")
        listed = None if simulated else catalogue.find(kind, name)
        unit = listed.denomination if listed else None
        record = SeriesRow(kind=kind, name=name, simulated=simulated, denomination=unit)
        session.add(record)
        session.flush()
    if record.simulated != simulated:
        held, given = ("simulated", "real") if record.simulated else ("real", "simulated")
        raise Conflict(
            f"The {kind} {name!r} is {held}, and cannot take {given} data. "
            f"Use another name, such as {name}-{given}."
        )
    take_back(session, record)
    return record


def take_back(session: Session, record: SeriesRow) -> None:
    """A pool that the follow rule dropped is the user's own once they add to it."""
    if record.by_rule == "dropped":
        record.by_rule = None
        invalidate_caches(session)


def save(session: Session, record: SeriesRow, merged: Merged) -> None:
    """Also saves whatever the caller has changed on `record`."""
    if session.is_modified(record) or merged.first_change is not None:
        invalidate_caches(session)
    if merged.first_change is not None:
        series.rewrite(session, record.id, merged.frame, merged.first_change)
        _summarise(session, record, merged.frame)
        # Quotes that are added among the rows change total yield too.
        inserted = merged.first_change < len(merged.frame) - merged.added
        for target in TARGETS.values():
            revised = merged.updated or merged.removed or (inserted and target.has_parts)
            if revised and _was_replaced(session, record.id, target, merged.frame):
                benchmarks.detach(session, record.id, target)


def mark_candles(session: Session, record: SeriesRow, candles: bool) -> None:
    """This changes when its values count as known, and so the forecasts that use covariates."""
    if candles != bool(record.summary.get("candles")):
        record.summary, record.version = record.summary | {"candles": candles}, record.version + 1
        invalidate_caches(session)


def upgrade_summaries(runtime: Runtime) -> None:
    """Find the events of the series that an earlier release stored."""
    with runtime.database.read() as session:
        outdated = [r.id for r in series.listed(session) if r.observations and not _has_events(r)]
    for series_id in outdated:
        with runtime.database.write() as session:
            if record := session.get(SeriesRow, series_id):
                _summarise(session, record, series.observations(session, record.id))
                invalidate_caches(session)


def _summarise(session: Session, record: SeriesRow, frame: pd.DataFrame) -> None:
    record.version += 1
    if frame.empty:
        record.first_time = record.last_time = record.spacing = None
        record.observations, record.summary = 0, {}
        return
    may_have_unit = record.kind == "pool" and not (record.listing or {}).get("crypto_pool")
    if may_have_unit and not record.denomination and not _has_events(record):
        record.denomination = denominations.infer(record.name, frame.columns)

    @cache
    def history(target: Target) -> History:
        return History.of(to_series(record.name, target, frame))

    priced = bool(frame["value"].notna().any())
    main = history(default_target(record.kind) if priced else TOTAL_YIELD)
    summary: Json = summarise(main) | {"priced": priced, "candles": record.summary.get("candles")}
    if any(name in frame for name in QUOTES):
        total = history(TOTAL_YIELD)
        own = summarise(total) if priced else summary.copy()
        summary[TOTAL_YIELD.name] = own | {"extent": Extent.of(total.series)}
        if total.series.times[-1] - main.series.times[-1] <= MONTH:
            # The price alone shows a loss across a long gap, where the index follows the quotes.
            _share_flags(summary, own, UNRANKED)
            _share_flags(own, summary, ["yield_drop"])
    record.observations, record.summary = len(main.series.times), summary
    record.first_time, record.last_time, record.spacing = Extent.of(main.series)
    record_outcomes(session, record.id, int(frame["time"].iloc[0]), history)


def _share_flags(giver: Json, taker: Json, kinds: Iterable[EventKind]) -> None:
    """Copy the events of those kinds that are in force in one summary and not in the other."""
    missing = {*kinds} - {each["kind"] for each in taker["events"] if each["end"] is None}
    taker["events"].extend(
        [e for e in giver["events"] if e["end"] is None and e["kind"] in missing]
    )


def _has_events(record: SeriesRow) -> bool:
    """False until its first rows are stored, and if an earlier release stored them."""
    return "events" in record.summary


def _was_replaced(session: Session, series_id: int, target: Target, frame: pd.DataFrame) -> bool:
    """Whether its newest benchmark tested another history. A change of scale does not count."""
    if not (data := benchmarks.newest_snapshot(session, series_id, target)):
        return False
    tested, whole = (to_series("", target, each) for each in (parquet.decode(data), frame))
    kept = np.isin(tested.times, whole.times)
    logs = np.full(len(kept), np.nan)
    logs[kept] = whole.logs[np.searchsorted(whole.times, tested.times[kept])]
    changed = ~np.isclose(np.diff(logs), np.diff(tested.logs), rtol=0.01, atol=1e-12)
    return bool(changed.sum() > max(REPLACED_SHARE * len(changed), 2))  # One row is two steps.

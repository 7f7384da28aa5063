"""Everything that follows from a series' rows, brought up to date when they change."""

from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.forecasting.data.series import Series
from app.forecasting.data.summary import summarise
from app.forecasting.events.history import History
from app.services.forecasts.track_record import record_outcomes
from app.services.runtime import Runtime
from app.sources import denominations
from app.store import benchmarks, parquet, series
from app.store.database import Record, revise

REPLACED_SHARE = 0.05  # With more of its tested steps changed, a series counts as untested.


def refresh(connection: Connection, record: Record, frame: pd.DataFrame, revised: bool) -> None:
    """`frame` is the whole series, perhaps empty. `revised` if stored rows changed or went."""
    whole = Series.from_frame(record.name, record.kind, frame)
    facts: dict[str, Any] = {"first": None, "last": None, "spacing": None, "summary": {}}
    if len(frame):
        history, (first, last) = History.of(whole), whole.times[[0, -1]].tolist()
        facts = {"first": first, "last": last, "spacing": whole.spacing}
        facts["summary"] = summarise(history)
        record_outcomes(connection, record.id, history)
        if record.kind == "pool" and not record.denomination and not _is_current(record):
            facts["denomination"] = denominations.infer(whole.name, whole.extras)
    if revised and _was_replaced(connection, record.id, whole):
        benchmarks.detach(connection, record.id)
    version = record.version + 1
    series.change(connection, record.id, observations=len(frame), version=version, **facts)
    revise(connection)


def upgrade(runtime: Runtime) -> None:
    """Find the events of the series that an earlier release stored."""
    with runtime.database.read() as connection:
        outdated = [
            r.id for r in series.listed(connection) if r.observations and not _is_current(r)
        ]
    for series_id in outdated:
        with runtime.database.write() as connection:
            if record := series.by_id(connection, series_id):
                refresh(connection, record, series.observations(connection, series_id), False)


def _is_current(record: Record) -> bool:
    """False until its first rows are stored, and if an earlier release stored them."""
    return "in_force" in record.summary


def _was_replaced(connection: Connection, series_id: int, whole: Series) -> bool:
    """Whether its newest benchmark tested another history. A change of scale does not count."""
    if not (data := benchmarks.newest_snapshot(connection, series_id)):
        return False
    tested = Series.from_frame(whole.name, whole.kind, parquet.decode(data))
    kept = np.isin(tested.times, whole.times)
    logs = np.full(len(kept), np.nan)
    logs[kept] = whole.logs[np.searchsorted(whole.times, tested.times[kept])]
    changed = ~np.isclose(np.diff(logs), np.diff(tested.logs), rtol=0.01, atol=1e-12)
    return bool(changed.sum() > max(REPLACED_SHARE * len(changed), 2))  # One row is two steps.

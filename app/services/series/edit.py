"""Removing a range of a series' rows."""

from datetime import UTC, datetime

from app.forecasting.data.series import Kind
from app.schemas.uploads import Period, Removal
from app.services.runtime import Runtime
from app.services.series import merge as merging
from app.services.series import upload as ingest
from app.services.series.lookup import require
from app.services.syncs import coverage
from app.store import series
from app.times import to_time


def remove_rows(runtime: Runtime, kind: Kind, name: str, period: Period) -> Removal:
    """A series with no rows left keeps its track record, and is free to take any source."""
    start = to_time(period.start or datetime.min.replace(tzinfo=UTC))
    end = to_time(period.end or datetime.max.replace(tzinfo=UTC))
    with runtime.database.write() as connection:
        record = require(connection, kind, name)
        merged = merging.remove(series.observations(connection, record.id), start, end)
        if merged.removed and merged.frame.empty:
            coverage.unbind(connection, record)
        elif merged.removed:
            coverage.note_removal(connection, record, start, end)
        ingest.save(connection, require(connection, kind, name), merged)
    return Removal(name=record.name, removed=merged.removed, **ingest.extent(merged.frame))

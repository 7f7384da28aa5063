"""Correcting or deleting a series, or a range of its rows."""

from datetime import UTC, datetime

from app.forecasting.targets import Kind
from app.schemas.series import SeriesChange, SeriesDetail
from app.schemas.uploads import Period, Removal
from app.services.operations.artifact_cleanup import pruning
from app.services.runtime import Runtime
from app.services.series.lookup import require
from app.services.series.merge import without_range
from app.services.series.read import detail
from app.services.series.save import save
from app.services.series.status import extent
from app.services.syncs import cursors
from app.store import series
from app.store.database import invalidate_caches
from app.times import to_time


def change(runtime: Runtime, kind: Kind, name: str, request: SeriesChange) -> SeriesDetail:
    if "denomination" in request.model_fields_set:
        with runtime.database.write() as session:
            require(session, kind, name).denomination = request.denomination
            invalidate_caches(session)
    return detail(runtime, kind, name)


def delete_series(runtime: Runtime, kind: Kind, name: str) -> None:
    """Its observations, artifacts and track record go. Leaderboards that it was in stay."""
    with pruning(runtime) as session:
        session.delete(require(session, kind, name))


def delete_rows(runtime: Runtime, kind: Kind, name: str, period: Period) -> Removal:
    """A series with no rows left keeps its track record, and is free to take any source."""
    start = to_time(period.start or datetime.min.replace(tzinfo=UTC))
    end = to_time(period.end or datetime.max.replace(tzinfo=UTC))
    with runtime.database.write() as session:
        record = require(session, kind, name)
        merged = without_range(series.observations(session, record.id), start, end)
        if merged.removed and merged.frame.empty:
            cursors.forget_source(record)
        elif merged.removed:
            cursors.note_removal(record, start, end)
        save(session, record, merged)
    return Removal(removed=merged.removed, **extent(record))

"""Series and their observations."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import pandas as pd
from sqlalchemy import Connection, delete, func, insert, select, update

from app.forecasting.data.series import Kind
from app.store import parquet
from app.store.database import Record
from app.store.tables import chunks, series, snapshots, syncs

CHUNK_ROWS = 32_768
SYNCING = ("queued", "running")
_WITH_SYNC = select(series, *(c for c in syncs.c if c is not syncs.c.coverage)).outerjoin(syncs)


def find(connection: Connection, kind: Kind, name: str) -> Record | None:
    return connection.execute(
        _WITH_SYNC.where(series.c.kind == kind, series.c.name == name)
    ).first()


def by_id(connection: Connection, series_id: int) -> Record | None:
    return connection.execute(_WITH_SYNC.where(series.c.id == series_id)).first()


def listed(connection: Connection, kind: Kind | None = None) -> list[Record]:
    """A name that has never held a row is listed only while its first sync is under way."""
    query = _WITH_SYNC.where((series.c.version > 0) | syncs.c.status.in_(SYNCING))
    query = query.where(series.c.kind == kind) if kind else query
    return sorted(connection.execute(query), key=lambda each: each.name)


def count(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(series)).scalar_one()


def create(connection: Connection, kind: Kind, name: str, **values: Any) -> Record:
    connection.execute(insert(series).values(kind=kind, name=name, **values))
    return connection.execute(_WITH_SYNC.where(series.c.kind == kind, series.c.name == name)).one()


def change(connection: Connection, series_id: int, **values: Any) -> None:
    connection.execute(update(series).where(series.c.id == series_id).values(**values))


def remove(connection: Connection, series_id: int) -> None:
    connection.execute(delete(series).where(series.c.id == series_id))


def observations(
    connection: Connection, series_id: int, since: int | None = None, rows: int | None = None
) -> pd.DataFrame:
    """Whole chunks, from the last row at or before `since`, with at least `rows` after it."""
    own = chunks.c.series_id == series_id
    query = select(chunks.c.data).where(own).order_by(chunks.c.first)
    if since is not None:
        start = select(func.max(chunks.c.first)).where(own, chunks.c.first <= since)
        query = query.where(chunks.c.first >= func.coalesce(start.scalar_subquery(), since))
    if rows is not None:
        query = query.limit(rows // CHUNK_ROWS + 2)
    frames = [parquet.decode(data) for data in connection.scalars(query)]
    if not frames:
        return pd.DataFrame({"time": pd.Series(dtype="int64"), "value": pd.Series(dtype="float64")})
    return pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]


def rewrite(connection: Connection, series_id: int, frame: pd.DataFrame, from_row: int) -> None:
    """Store `frame`, the whole series, given that its rows before `from_row` are unchanged."""
    start = from_row - from_row % CHUNK_ROWS
    outdated = delete(chunks).where(chunks.c.series_id == series_id)
    if start:
        outdated = outdated.where(chunks.c.first > int(frame["time"].iloc[start - 1]))
    connection.execute(outdated)
    for row in range(start, len(frame), CHUNK_ROWS):
        piece = frame.iloc[row : row + CHUNK_ROWS]
        first, last = piece["time"].iloc[[0, -1]].tolist()
        values = {"first": first, "last": last, "data": parquet.encode(piece)}
        connection.execute(insert(chunks), {"series_id": series_id, **values})


def snapshot(connection: Connection, series_id: int) -> str | None:
    """Freeze the series, unless it is empty. Benchmarks of the same data share one copy."""
    first_two = select(chunks.c.data).where(chunks.c.series_id == series_id).limit(2)
    if not (found := connection.scalars(first_two).all()):
        return None
    data = found[0] if len(found) == 1 else parquet.encode(observations(connection, series_id))
    checksum = sha256(data).hexdigest()
    if not connection.scalar(select(snapshots.c.checksum).where(snapshots.c.checksum == checksum)):
        connection.execute(insert(snapshots), {"checksum": checksum, "data": data})
    return checksum


def queue_sync(
    connection: Connection,
    record: Record,
    now: int,
    wanted: dict[str, Any] | None = None,
    replacing: bool = False,
) -> None:
    """From the series' own listing by default. One that is queued or running stays as it is."""
    values = {"status": "queued", "progress": 0.0, "added": 0, "updated": 0, "requested": now}
    values |= {"wanted": wanted or record.listing, "replacing": replacing}
    if record.status is None:
        connection.execute(insert(syncs).values(series_id=record.id, **values))
    elif record.status not in SYNCING:
        change_sync(connection, record.id, **values)


def change_sync(connection: Connection, series_id: int, **values: Any) -> None:
    connection.execute(update(syncs).where(syncs.c.series_id == series_id).values(**values))


def forget_failed_attempt(connection: Connection, series_id: int) -> None:
    """A failed sync says nothing of a series that has no source."""
    unbound = select(series.c.id).where(series.c.id == series_id, series.c.listing.is_(None))
    failed = delete(syncs).where(syncs.c.series_id.in_(unbound), syncs.c.status == "failed")
    connection.execute(failed)


def syncing(connection: Connection) -> Sequence[Record]:
    """Oldest request first."""
    waiting = _WITH_SYNC.where(syncs.c.status.in_(SYNCING))
    return connection.execute(waiting.order_by(syncs.c.requested, series.c.id)).all()


def coverage(connection: Connection, series_id: int) -> dict[str, Any]:
    return connection.scalar(select(syncs.c.coverage).where(syncs.c.series_id == series_id)) or {}

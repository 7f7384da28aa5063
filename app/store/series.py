"""Series, their observations and their syncs."""

from collections.abc import Sequence
from hashlib import sha256
from math import inf

import pandas as pd
from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from app.forecasting.data.series import Series
from app.forecasting.targets import Kind, Target
from app.forecasting.total_yield.index import to_series
from app.store import parquet
from app.store.tables import ACTIVE, ChunkRow, Json, SeriesRow, SnapshotRow, SyncPurpose, SyncRow
from app.times import now

CHUNK_ROWS = 32_768


def find(session: Session, kind: Kind, name: str) -> SeriesRow | None:
    return session.scalar(select(SeriesRow).filter_by(kind=kind, name=name))


def stored(session: Session, kind: Kind | None = None) -> Sequence[SeriesRow]:
    return session.scalars(select(SeriesRow).filter_by(**{"kind": kind} if kind else {})).all()


def listed(
    session: Session, kind: Kind | None = None, dropped_since: float = inf
) -> list[SeriesRow]:
    """Without the pools that the follow rule dropped, unless their rows reach `dropped_since`.

    A name that has never held a row is listed only while its first sync is under way.
    """
    rows = stored(session, kind)
    found = (r for r in rows if r.by_rule != "dropped" or (r.last_time or 0) >= dropped_since)
    return sorted((r for r in found if r.version or r.active_sync), key=lambda each: each.name)


def active_syncs(session: Session) -> Sequence[SyncRow]:
    """Oldest request first."""
    query = select(SyncRow).where(SyncRow.status.in_(ACTIVE))
    return session.scalars(query.order_by(SyncRow.requested, SyncRow.series_id)).all()


def count(session: Session) -> int:
    return session.scalars(select(func.count(SeriesRow.id))).one()


def load(session: Session, record: SeriesRow, target: Target) -> Series:
    return to_series(record.name, target, observations(session, record.id))


def observations(
    session: Session, series_id: int, since: int | None = None, rows: int | None = None
) -> pd.DataFrame:
    """Whole chunks, from the last row at or before `since`, with at least `rows` after it."""
    own, first = ChunkRow.series_id == series_id, ChunkRow.first_time
    query = select(ChunkRow.data).where(own).order_by(first)
    if since is not None:
        start = select(func.max(first)).where(own, first <= since)
        query = query.where(first >= func.coalesce(start.scalar_subquery(), since))
    if rows is not None:
        query = query.limit(rows // CHUNK_ROWS + 2)
    frames = [parquet.decode(data) for data in session.scalars(query)]
    if not frames:
        return pd.DataFrame({"time": pd.Series(dtype="int64"), "value": pd.Series(dtype="float64")})
    return pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]


def rewrite(session: Session, series_id: int, frame: pd.DataFrame, from_row: int) -> None:
    """Store `frame`, the whole series, given that its rows before `from_row` are unchanged."""
    start = from_row - from_row % CHUNK_ROWS
    outdated = delete(ChunkRow).filter_by(series_id=series_id)
    if start:
        outdated = outdated.where(ChunkRow.first_time > int(frame["time"].iloc[start - 1]))
    session.execute(outdated)
    for row in range(start, len(frame), CHUNK_ROWS):
        piece = frame.iloc[row : row + CHUNK_ROWS]
        first, last = piece["time"].iloc[[0, -1]].tolist()
        data = parquet.encode(piece)
        session.add(ChunkRow(series_id=series_id, first_time=first, last_time=last, data=data))
        session.flush()  # So that only one chunk is in memory at a time.


def snapshot(session: Session, series_id: int) -> str | None:
    """Freeze the series, unless it is empty."""
    first_two = select(ChunkRow.data).filter_by(series_id=series_id).limit(2)
    if not (found := session.scalars(first_two).all()):
        return None
    data = found[0] if len(found) == 1 else parquet.encode(observations(session, series_id))
    return store_snapshot(session, data)


def store_snapshot(session: Session, data: bytes) -> str:
    """Its checksum. Benchmarks of the same data share one copy."""
    checksum = sha256(data).hexdigest()
    if not session.scalar(select(SnapshotRow.checksum).filter_by(checksum=checksum)):
        session.execute(insert(SnapshotRow).values(checksum=checksum, data=data))
    return checksum


def queue_sync(
    record: SeriesRow, wanted: Json, purpose: SyncPurpose, replacing: bool = False
) -> None:
    """One that is queued or running stays as it is, unless a user asks in place of the service."""
    active = record.active_sync
    if not active or (purpose == "requested" and active.purpose != "requested"):
        sync = record.sync = record.sync or SyncRow()
        sync.purpose = purpose
        sync.wanted, sync.replacing, sync.requested = wanted, replacing, now()
        sync.status, sync.progress, sync.added, sync.updated = "queued", 0, 0, 0

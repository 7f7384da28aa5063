"""Queueing what the followed pools still lack: their older history, and another try."""

from collections.abc import Sequence

from app.services.following.membership import is_followed
from app.services.runtime import Runtime
from app.store import following, series
from app.store.tables import ACTIVE, SyncPurpose, SyncRow
from app.times import HOUR, now

AT_ONCE = 3
"""Only so many back-fills are queued, which leaves the other pools free for the schedule."""
RETRY_AFTER = HOUR


def queue_next(runtime: Runtime) -> None:
    with runtime.database.read() as session:
        if not _next_syncs(following.syncs(session)):
            return
    with runtime.database.write() as session:
        purposes = _next_syncs(following.syncs(session))
        for member, record in following.members(session):
            if not (record and record.sync and record.id in purposes):
                continue
            if is_followed(member, record):
                series.queue_sync(record, record.listing or record.sync.wanted, purposes[record.id])
            else:
                member.series_id = None
    runtime.wake()


def _next_syncs(syncs: Sequence[SyncRow]) -> dict[int, SyncPurpose]:
    """By series id. Back-fills wait until every pool has had its recent history."""
    long_ago = now() - RETRY_AFTER
    failed = [each for each in syncs if each.status == "failed" and each.requested < long_ago]
    if retried := [each for each in failed if not each.backlog]:
        return {each.series_id: "recent" for each in retried}
    active = [each.purpose for each in syncs if each.status in ACTIVE]
    room = 0 if "recent" in active else max(AT_ONCE - active.count("history"), 0)
    waiting = [*filter(awaits_backfill, syncs), *failed]
    return {each.series_id: "history" for each in waiting[:room]}


def awaits_backfill(sync: SyncRow) -> bool:
    return bool(sync.backlog) and sync.status == "succeeded"

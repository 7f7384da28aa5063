"""How far following has come."""

from app.schemas.following import FailedPool, Following, Rule, Stage
from app.services.following.backfill import awaits_backfill
from app.services.following.membership import is_followed
from app.services.runtime import Runtime
from app.store import following
from app.store.tables import ACTIVE, RuleRow, SeriesRow, SyncRow
from app.times import DAY, now


def status(runtime: Runtime) -> Following:
    with runtime.database.read() as session:
        rule, dropped = following.rule(session), following.dropped_names(session)
        members = [each for each in following.members(session) if each[0].qualified]
    if not rule:
        return Following(dropped=dropped)
    pools = [record for member, record in members if record and is_followed(member, record)]
    kept = {each.id for each in pools}
    failed = [FailedPool(name=each.name, error=error) for each in pools if (error := _error(each))]
    ready = [each for each in pools if each.listing and not _is_catching_up(each)]
    error = rule.error
    if failed and not (error or ready or any(each.active_sync for each in pools)):
        error = f"No pool could be synced. {failed[0].name}: {failed[0].error}"
    return Following(
        rule=Rule.of(rule),
        status=_stage(rule, pools, error),
        pools=len(pools),
        ready=len(ready),
        complete=sum(map(_is_complete, ready)),
        syncing=sum(bool(each.active_sync) for each in pools),
        failed=failed,
        no_rewards=[
            FailedPool(name=p.name, error=p.rewards_error) for p in pools if p.rewards_error
        ],
        dropped=dropped,
        deleted=sorted(member.name for member, _ in members if member.series_id not in kept),
        listed=rule.listed,
        error=error,
    )


def _stage(rule: RuleRow, pools: list[SeriesRow], error: str | None) -> Stage:
    if rule.due and not rule.error:
        return "listing"
    if error:
        return "failed"
    if any(map(_is_catching_up, pools)):
        return "recent"
    syncs = [each.sync for each in pools if each.sync]
    filling = any(each.status in ACTIVE and _has_backlog(each) for each in syncs)
    return "history" if filling or any(map(awaits_backfill, syncs)) else "current"


def _has_backlog(sync: SyncRow) -> bool:
    """A back-fill ends with past rewards, after the last of the rows."""
    return bool(sync.backlog) or (sync.purpose == "history" and sync.status in ACTIVE)


def _is_complete(record: SeriesRow) -> bool:
    return bool((sync := record.sync) and sync.succeeded and not _has_backlog(sync))


def _is_catching_up(record: SeriesRow) -> bool:
    """Whether a sync is under way that a ranking should wait for."""
    if not (sync := record.active_sync) or sync.purpose == "history":
        return False
    return not sync.succeeded or (record.last_time or 0) < now() - DAY


def _error(record: SeriesRow) -> str | None:
    if not (sync := record.sync):
        return None
    return {"failed": sync.error, "cancelled": "Its sync was cancelled."}.get(sync.status)

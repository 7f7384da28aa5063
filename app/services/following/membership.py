"""Which pools are followed: reading Curve's list, then adding and dropping pools to match it."""

from collections.abc import Sequence

import structlog
from sqlalchemy.orm import Session

from app.errors import Problem, TooLarge
from app.services.following.names import by_pool, names_for, pool_key
from app.services.runtime import Runtime
from app.services.series.save import find_or_create
from app.services.syncs.submit import endpoints, storable
from app.sources.live.pool_search import LivePool, live_pools
from app.store import following, series
from app.store.database import invalidate_caches
from app.store.tables import FollowedRow, RuleRow, SeriesRow
from app.times import DAY, HOUR, now

MAX_POOLS = 500
GRACE = 7 * DAY
"""How long a pool may miss the rule. It does not flap, and a run on it is seen before it goes."""
RETRY_AFTER = HOUR // 4
FRESH = 6 * HOUR
log = structlog.get_logger()


def list_if_due(runtime: Runtime) -> None:
    """Either every chain's list is applied, or nothing changes."""
    with runtime.database.read() as session:
        asked = following.rule(session)
    if not (asked and asked.due and asked.due <= now()):
        return
    try:
        pools = live_pools(asked.chains, endpoints(runtime.settings))
        with runtime.database.write() as session:
            if rule := _if_unchanged(session, asked):
                _apply(session, rule, pools)
                rule.due, rule.listed, rule.error = None, now(), None
                invalidate_caches(session)
    except Problem as problem:
        log.warning("listing pools failed", reason=str(problem))
        with runtime.database.write() as session:
            if rule := _if_unchanged(session, asked):
                rule.due, rule.error = now() + RETRY_AFTER, storable(problem.cause)
    runtime.wake()


def is_followed(member: FollowedRow, record: SeriesRow) -> bool:
    """False once a user has put another history in its series."""
    return pool_key(record) == (member.chain, member.address)


def cancel_syncs(session: Session, record: SeriesRow) -> None:
    """Only the rule's own. A series that it added goes too, if that never held a row."""
    if (sync := record.active_sync) and sync.purpose in ("recent", "history"):
        sync.status = "cancelled"
    if record.by_rule and not (record.version or record.active_sync):
        session.delete(record)


def _if_unchanged(session: Session, asked: RuleRow) -> RuleRow | None:
    rule = following.rule(session)
    return rule if rule and rule.changed == asked.changed else None


def _apply(session: Session, rule: RuleRow, pools: Sequence[LivePool]) -> None:
    wanted = [each for each in pools if each.sound and each.tvl >= rule.min_tvl]
    if len(wanted) > MAX_POOLS:
        raise TooLarge(
            f"{len(wanted):,} pools meet the rule, and at most {MAX_POOLS} can be followed. "
            f"Choose fewer chains, or a least TVL of {int(wanted[MAX_POOLS].tvl) + 1} or more."
        )
    records = series.stored(session, "pool")
    stored, names = by_pool(records), names_for(wanted, records)
    members = {(m.chain, m.address): (m, record) for m, record in following.members(session)}
    for pool in wanted:
        member, record = members.pop(pool.key, (None, stored.get(pool.key)))
        if member is None:
            record = record or _add(session, pool, names[pool.key])
            session.add(member := FollowedRow(chain=pool.chain, address=pool.address))
        elif not (record and is_followed(member, record)):
            record = stored.get(pool.key)  # A user deleted it, and may have added it again.
        member.qualified = now()
        if record:
            member.series_id, member.name = record.id, record.name
            record.by_rule = "added" if record.by_rule else None
            _catch_up(record)

    unsound = {each.key for each in pools if not each.sound}
    oldest = max(rule.changed, now() - GRACE)
    for key, (member, record) in members.items():
        if member.qualified and (key in unsound or member.qualified < oldest):
            _drop(session, member, record)


def _add(session: Session, pool: LivePool, name: str) -> SeriesRow:
    record = find_or_create(session, "pool", name, simulated=False)
    listing = pool.listing(name)
    record.by_rule, record.denomination = "added", listing.denomination
    series.queue_sync(record, listing.model_dump(mode="json"), "recent")
    return record


def _catch_up(record: SeriesRow) -> None:
    """With no server there is no schedule, so nothing else would bring it up to date."""
    sync, behind = record.sync, (record.last_time or 0) < now() - FRESH
    if sync and (sync.status != "succeeded" or behind or record.rewards_error):
        series.queue_sync(record, record.listing or sync.wanted, "recent")


def _drop(session: Session, member: FollowedRow, record: SeriesRow | None) -> None:
    """A pool that a user added stays in the lists, and on the schedule."""
    member.qualified = None
    if record and is_followed(member, record):
        if not record.version:  # Its series is about to go, and not at a user's wish.
            session.delete(member)
        record.by_rule = "dropped" if record.by_rule else None
        cancel_syncs(session, record)

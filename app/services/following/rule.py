"""Setting the follow rule, and ending it."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from app.schemas.following import Rule
from app.services.following.membership import cancel_syncs
from app.services.runtime import Runtime
from app.sources.catalogue import known_chain
from app.store import following
from app.store.database import invalidate_caches
from app.store.tables import RuleRow
from app.times import now


def change(runtime: Runtime, request: Rule) -> None:
    """The same rule again only has the pools listed afresh."""
    chains = known_chains(request.chains)
    with runtime.database.write() as session:
        session.add(rule := following.rule(session) or RuleRow())
        if (rule.min_tvl, rule.chains) != (request.min_tvl, chains):
            rule.min_tvl, rule.chains, rule.changed = request.min_tvl, chains, now()
        rule.due, rule.error = now(), None
    runtime.wake()


def stop(runtime: Runtime) -> None:
    """Its pools become ordinary synced series, which the schedule keeps fresh."""
    with runtime.database.write() as session:
        records = [record for _, record in following.members(session) if record]
        following.clear(session)
        for record in records:
            cancel_syncs(session, record)
        invalidate_caches(session)
    runtime.wake()


def list_again(session: Session) -> None:
    if rule := following.rule(session):
        rule.due = min(rule.due or now(), now())


def known_chains(names: Iterable[str]) -> list[str]:
    return sorted(set(map(known_chain, names)))

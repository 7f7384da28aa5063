"""The weekly report: the ranking, what changed, the flags and the plan."""

from dataclasses import asdict

from app.forecasting.targets import TARGETS
from app.schemas.plans import Change, PlanQuery, PoolEvent, Report
from app.services.forecasts.ranking import ranking
from app.services.plans.advise import plan
from app.services.plans.question import parse_holdings, with_defaults
from app.services.runtime import Runtime
from app.services.series.status import recent_events
from app.store import series
from app.store.tables import Json
from app.times import WEEK, now

NOTABLE = 0.1
SMALLEST_APY_PCT = 1  # Near 0, every change would be notable.


def report(runtime: Runtime, query: PlanQuery) -> Report:
    """With a plan, it keeps to the plan's denomination."""
    query = with_defaults(query)
    if made := plan(runtime, query) if query.amount_usd or query.hold else None:
        query = query.model_copy(update=made.model_dump(include={"denomination", "simulated"}))
    ranked = ranking(runtime, query)
    names = {each.name for each in ranked.items} | {each.name for each in ranked.unranked}
    names |= parse_holdings(query.hold).keys()
    target = TARGETS[ranked.target]
    with runtime.database.read() as session:
        pools = [each for each in series.stored(session, "pool") if each.name in names]
    as_of = max((each.extent(target).last for each in pools), default=0)

    current = [each for each in pools if each.extent(target).last > as_of - WEEK]
    changes = [_change(each.name, each.summary_for(target)) for each in current]
    events = [(each.name, event) for each in pools for event in recent_events(each, target)]
    events.sort(key=lambda each: (-each[1].start, each[0]))
    week = [(n, e) for n, e in events if e.end is not None and e.end > as_of - WEEK]
    return Report(
        created=now(),
        as_of=as_of or None,
        ranking=ranked,
        changes=sorted(
            (c for c in changes if _size(c) > NOTABLE), key=lambda c: (-_size(c), c.name)
        ),
        ended=[PoolEvent(name=name, **asdict(each)) for name, each in week],
        flags=[PoolEvent(name=name, **asdict(each)) for name, each in events if each.end is None],
        plan=made,
    )


def _change(name: str, summary: Json) -> Change:
    return Change(
        name=name,
        apy_pct=summary.get("trailing_7d_apy_pct"),
        previous_apy_pct=summary.get("previous_7d_apy_pct"),
        tvl=summary.get("tvl"),
        previous_tvl=summary.get("previous_tvl"),
    )


def _size(change: Change) -> float:
    """The larger of the two relative changes."""
    pairs = (
        (change.apy_pct, change.previous_apy_pct, SMALLEST_APY_PCT),
        (change.tvl, change.previous_tvl, 1),
    )
    sizes = (
        abs(new - old) / max(abs(old), abs(new), least)
        for new, old, least in pairs
        if new is not None and old is not None
    )
    return max(sizes, default=0)

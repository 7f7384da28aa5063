"""Every pool by expected APY, and why any other is left out."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from sqlalchemy.orm import Session

from app.errors import Problem
from app.forecasting.events.detectors import MAX_LAG, UNRANKED, EventKind
from app.forecasting.spec import Spec
from app.forecasting.targets import Target
from app.remedies import Remedy, drop_option
from app.schemas.forecasts import PoolsQuery, RankedPool, Ranking, Unranked
from app.schemas.problems import explained
from app.services.forecasts.choose_models import requested_spec
from app.services.forecasts.read import stored_or_created
from app.services.forecasts.reply import reply_fields
from app.services.runtime import Runtime
from app.services.series.lookup import lacking, real_or_simulated
from app.services.series.status import DROPPED, in_force
from app.store import series
from app.store.tables import Json, SeriesRow
from app.times import iso_date, now

TABLE_COLUMNS = [
    *("rank", "name", "denomination", "tvl", "target", "horizon_hours", "as_of"),
    *("expected_apy_pct", "base_apy_pct", "staking_apy_pct", "rewards_apy_pct", "partial", "boost"),
    *("apy_pct", "apy_lower_pct", "apy_upper_pct", "level", "trailing_apy_pct", "fall_chance"),
    *("model", "skill", "verdict", "borrowed", "simulated", "flags", "reason"),
]


class Assessed(NamedTuple):
    """A pool with the fields of its forecast, or with the reason that it is not ranked."""

    record: SeriesRow
    forecast: Json | None
    reason: Problem | None

    def unranked(self, target: Target) -> Unranked:
        assert self.reason
        flags = [*in_force(self.record, target)]
        return Unranked(name=self.record.name, flags=flags, **explained(self.reason, "reason"))


def ranking(runtime: Runtime, query: PoolsQuery) -> Ranking:
    with runtime.database.read() as session:
        pools, simulated = listed_pools(session, query.simulated)
        spec = requested_spec(session, "pool", query)
    target = spec.target
    assessed = assess(runtime, passing(pools, target, query), spec, query)
    items: list[Json] = [
        record.summary_for(target) | {"denomination": record.denomination} | forecast
        for record, forecast, _ in assessed
        if forecast
    ]
    items.sort(key=lambda each: -each["expected_apy_pct"])
    return Ranking(
        target=target.name,
        horizon_hours=spec.horizon_hours,
        boost=query.boost,
        simulated=simulated,
        meaning=target.meaning,
        items=[RankedPool(rank=rank, **each) for rank, each in enumerate(items, 1)],
        unranked=[each.unranked(target) for each in assessed if each.reason],
    )


def listed_pools(session: Session, simulated: bool | None) -> tuple[list[SeriesRow], bool]:
    """The real pools or the simulated ones, and which. By default, real ones if there are any."""
    # A pool that the follow rule drops is named for a week, since someone may hold it.
    pools = series.listed(session, "pool", dropped_since=now() - MAX_LAG)
    if simulated is None:
        simulated = any(
            p.simulated for p in real_or_simulated([p for p in pools if p.observations])
        )
    return [each for each in pools if each.simulated == simulated], simulated


def passing(pools: Sequence[SeriesRow], target: Target, query: PoolsQuery) -> list[SeriesRow]:
    """Without those that are known not to pass the filters."""

    def fails(record: SeriesRow) -> bool:
        if query.denomination and record.denomination not in (None, query.denomination):
            return True
        tvl = record.summary_for(target).get("tvl")
        return tvl is not None and tvl < (query.min_tvl or 0)

    return [each for each in pools if not fails(each)]


def assess(
    runtime: Runtime, pools: Sequence[SeriesRow], spec: Spec, query: PoolsQuery
) -> list[Assessed]:
    target = spec.target
    reasons = {each.id: _missing(each, target, query) for each in pools}
    known = [each for each in pools if not reasons[each.id]]
    extents = (each.extent(target) for each in known)
    newest = max((each.last for each in extents if each.span >= spec.warm_up), default=0)
    barred = ("erratic",) if query.include_flagged else UNRANKED
    for each in known:
        cause = flagged(each, target, barred) or _stale(each, target, newest)
        reasons[each.id] = Problem(cause) if cause else None
    rows = stored_or_created(runtime, "pool", [e for e in known if not reasons[e.id]], query)

    def with_forecast(record: SeriesRow) -> Assessed:
        if isinstance(row := rows[record.id], Problem):
            return Assessed(record, None, row)
        if (fields := reply_fields(runtime, record, row, query))["expected_apy_pct"] is None:
            return Assessed(
                record, None, Problem("It grows too fast to be a yield. Check the data.")
            )
        return Assessed(record, fields, None)

    return [with_forecast(e) if e.id in rows else Assessed(e, None, reasons[e.id]) for e in pools]


def flagged(record: SeriesRow, target: Target, kinds: Sequence[EventKind]) -> str:
    """The messages of those `kinds` that are in force."""
    flags = in_force(record, target)
    return " ".join(flags[kind] for kind in kinds if kind in flags)


def as_table(ranked: Json) -> pd.DataFrame:
    """A `Ranking` with a column for each part. The pools left out come last, with their reason."""
    shared = {name: ranked[name] for name in ("target", "horizon_hours", "boost", "simulated")}
    rows = [
        row | shared | {f"{part}_apy_pct": apy for part, apy in (row.get("parts") or {}).items()}
        for row in (*ranked["items"], *ranked["unranked"])
    ]
    return pd.DataFrame(rows, columns=TABLE_COLUMNS).astype({"rank": "Int64"})


def _missing(record: SeriesRow, target: Target, query: PoolsQuery) -> Problem | None:
    """A source, the target itself, or a value that a filter needs."""
    if record.by_rule == "dropped":
        return Problem(DROPPED)
    if problem := lacking(record, target):
        return problem
    if query.denomination and not record.denomination:
        remedy = Remedy(
            action="set_denomination", name=record.name, denomination=query.denomination
        )
        return Problem("Its denomination is not known.", remedy)
    if query.min_tvl and record.summary_for(target).get("tvl") is None:
        return Problem("Its TVL is not known: no upload had a tvl column.", drop_option("min_tvl"))
    return None


def _stale(record: SeriesRow, target: Target, newest: int) -> str | None:
    last = record.extent(target).last
    if last and newest - last > MAX_LAG:
        return (
            f"Its data is stale: it ends on {iso_date(last)}, over a week before "
            f"the newest in this ranking ({iso_date(newest)}). Sync or upload newer data."
        )
    return None

"""Every pool by expected APY, and why any other is left out."""

import pandas as pd

from app.errors import Problem
from app.forecasting.events.detectors import UNRANKED
from app.forecasting.targets import Target
from app.schemas.forecasts import RankedPool, Ranking, RankingQuery, Unranked
from app.services.forecasts.choose_models import requested_spec
from app.services.forecasts.read import stored_or_created
from app.services.forecasts.reply import reply_fields
from app.services.runtime import Runtime
from app.services.series.lookup import lacking, real_or_simulated
from app.services.series.status import DROPPED, in_force
from app.store import series
from app.store.tables import Json, SeriesRow
from app.times import DAY, iso_date, now

MAX_LAG = 7 * DAY
TABLE_COLUMNS = [
    *("rank", "name", "denomination", "tvl", "target", "horizon_hours", "as_of"),
    *("expected_apy_pct", "base_apy_pct", "staking_apy_pct", "rewards_apy_pct", "partial", "boost"),
    *("apy_pct", "apy_lower_pct", "apy_upper_pct", "level", "trailing_apy_pct", "fall_chance"),
    *("model", "skill", "verdict", "borrowed", "simulated", "flags", "reason"),
]


def ranking(runtime: Runtime, query: RankingQuery) -> Ranking:
    with runtime.database.read() as session:
        # A pool that the follow rule drops is named for a week, since someone may hold it.
        pools = series.listed(session, "pool", dropped_since=now() - MAX_LAG)
        spec = requested_spec(session, "pool", query)
    target = spec.target
    usual = real_or_simulated([each for each in pools if each.observations])
    simulated = any(p.simulated for p in usual) if query.simulated is None else query.simulated
    chosen = [p for p in pools if p.simulated == simulated and not _filtered_out(p, target, query)]

    reasons = {each.id: _missing(each, target, query) for each in chosen}
    known = [each for each in chosen if not reasons[each.id]]
    extents = (each.extent(target) for each in known)
    newest = max((each.last for each in extents if each.span >= spec.warm_up), default=0)
    reasons |= {each.id: _flagged_or_stale(each, target, newest) for each in known}

    items: list[Json] = []
    sound = [each for each in known if not reasons[each.id]]
    rows = stored_or_created(runtime, "pool", sound, query)
    for record in sound:
        if isinstance(row := rows[record.id], Problem):
            reasons[record.id] = str(row)
        elif (item := reply_fields(runtime, record, row, query))["expected_apy_pct"] is None:
            reasons[record.id] = "It grows too fast to be a yield. Check the data."
        else:
            items.append(record.summary_for(target) | {"denomination": record.denomination} | item)
    items.sort(key=lambda each: -each["expected_apy_pct"])
    return Ranking(
        target=target.name,
        horizon_hours=spec.horizon_hours,
        boost=query.boost,
        simulated=simulated,
        meaning=target.meaning,
        items=[RankedPool(rank=rank, **each) for rank, each in enumerate(items, 1)],
        unranked=[
            Unranked(name=each.name, reason=reason, flags=[*in_force(each, target)])
            for each in chosen
            if (reason := reasons[each.id])
        ],
    )


def as_table(ranked: Json) -> pd.DataFrame:
    """A `Ranking` with a column for each part. The pools left out come last, with their reason."""
    shared = {name: ranked[name] for name in ("target", "horizon_hours", "boost", "simulated")}
    rows = [
        row | shared | {f"{part}_apy_pct": apy for part, apy in (row.get("parts") or {}).items()}
        for row in (*ranked["items"], *ranked["unranked"])
    ]
    return pd.DataFrame(rows, columns=TABLE_COLUMNS).astype({"rank": "Int64"})


def _filtered_out(record: SeriesRow, target: Target, query: RankingQuery) -> bool:
    """Whether the pool is known not to pass the filters."""
    if query.denomination and record.denomination not in (None, query.denomination):
        return True
    tvl = record.summary_for(target).get("tvl")
    return tvl is not None and tvl < (query.min_tvl or 0)


def _missing(record: SeriesRow, target: Target, query: RankingQuery) -> str | None:
    """A source, the target itself, or a value that a filter needs."""
    if record.by_rule == "dropped":
        return DROPPED
    if problem := lacking(record, target):
        return str(problem)
    if query.denomination and not record.denomination:
        return (
            "Its denomination is not known. Set it with PATCH /pools/{name} "
            f'{{"denomination": "{query.denomination}"}}.'
        )
    if query.min_tvl and record.summary_for(target).get("tvl") is None:
        return "Its TVL is not known. Upload a tvl column, or leave out min_tvl."
    return None


def _flagged_or_stale(record: SeriesRow, target: Target, newest: int) -> str | None:
    flags, last = in_force(record, target), record.extent(target).last
    if messages := [flags[kind] for kind in UNRANKED if kind in flags]:
        return " ".join(messages)
    if last and newest - last > MAX_LAG:
        return (
            f"Its data is stale: it ends on {iso_date(last)}, over a week before "
            f"the newest in this ranking ({iso_date(newest)}). Sync or upload newer data."
        )
    return None

"""Every pool by expected APY, and why any other is left out."""

from app.errors import Problem
from app.forecasting.events.detectors import UNRANKED
from app.forecasting.spec import Spec
from app.forecasting.targets import VIRTUAL_PRICE
from app.schemas.forecasts import RankedPool, Ranking, RankingQuery, Unranked
from app.services.forecasts.read import reply_fields, stored_or_created
from app.services.runtime import Runtime
from app.services.series.lookup import real_or_simulated
from app.services.series.status import in_force
from app.store import series
from app.store.tables import Json, SeriesRow
from app.times import DAY, iso_date

MAX_LAG = 7 * DAY


def ranking(runtime: Runtime, query: RankingQuery) -> Ranking:
    with runtime.database.read() as session:
        pools = series.listed(session, "pool")
    usual = real_or_simulated([each for each in pools if each.observations])
    simulated = any(p.simulated for p in usual) if query.simulated is None else query.simulated
    chosen = [p for p in pools if p.simulated == simulated and not _filtered_out(p, query)]

    reasons = {each.id: _missing_for_filter(each, query) for each in chosen}
    known = [each for each in chosen if not reasons[each.id]]
    warm_up = Spec(VIRTUAL_PRICE).warm_up
    newest = max((each.last_time or 0 for each in known if each.span >= warm_up), default=0)
    reasons |= {each.id: _flagged_or_stale(each, newest) for each in known}

    items: list[Json] = []
    sound = [each for each in known if not reasons[each.id]]
    rows = stored_or_created(runtime, "pool", sound, query)
    for record in sound:
        if isinstance(row := rows[record.id], Problem):
            reasons[record.id] = str(row)
        elif (item := reply_fields(runtime, record, row, query.level))["expected_apy_pct"] is None:
            reasons[record.id] = "Its price grows too fast to be a yield. Check the data."
        else:
            items.append(record.summary | {"denomination": record.denomination} | item)
    items.sort(key=lambda each: -each["expected_apy_pct"])
    return Ranking(
        simulated=simulated,
        meaning=VIRTUAL_PRICE.meaning,
        items=[RankedPool(rank=rank, **each) for rank, each in enumerate(items, 1)],
        unranked=[
            Unranked(name=each.name, reason=reason, flags=[*in_force(each)])
            for each in chosen
            if (reason := reasons[each.id])
        ],
    )


def _filtered_out(record: SeriesRow, query: RankingQuery) -> bool:
    """Whether the pool is known not to pass the filters."""
    if query.denomination and record.denomination not in (None, query.denomination):
        return True
    return (tvl := record.summary.get("tvl")) is not None and tvl < (query.min_tvl or 0)


def _missing_for_filter(record: SeriesRow, query: RankingQuery) -> str | None:
    if query.denomination and not record.denomination:
        return (
            "Its denomination is not known. Set it with PATCH /pools/{name} "
            f'{{"denomination": "{query.denomination}"}}.'
        )
    if query.min_tvl and record.summary.get("tvl") is None:
        return "Its TVL is not known. Upload a tvl column, or leave out min_tvl."
    return None


def _flagged_or_stale(record: SeriesRow, newest: int) -> str | None:
    flags = in_force(record)
    if messages := [flags[kind] for kind in UNRANKED if kind in flags]:
        return " ".join(messages)
    if record.last_time and newest - record.last_time > MAX_LAG:
        return (
            f"Its data is stale: it ends on {iso_date(record.last_time)}, over a week before "
            f"the newest in this ranking ({iso_date(newest)}). Sync or upload newer data."
        )
    return None

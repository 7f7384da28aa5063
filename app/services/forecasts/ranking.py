"""Every pool by expected APY, and why any other is left out."""

from app.forecasting.events.detectors import UNRANKED
from app.forecasting.protocols.base import WARM_UP
from app.schemas.forecasts import RankedPool, Ranking, RankingQuery, Unranked
from app.services.forecasts.read import Made, described, stored_or_issued
from app.services.runtime import Runtime
from app.services.series.read import BASE_YIELD
from app.services.series.status import in_force
from app.store import series
from app.store.database import Record
from app.times import DAY, iso

MAX_LAG = 7 * DAY


def ranking(runtime: Runtime, query: RankingQuery) -> Ranking:
    with runtime.database.read() as connection:
        pools = series.listed(connection, "pool")
    only_simulated = bool(pools) and all(each.simulated for each in pools if each.observations)
    simulated = only_simulated if query.simulated is None else query.simulated
    chosen = [each for each in pools if each.simulated == simulated and not _fails(each, query)]

    reasons = {each.id: _unknown(each, query) for each in chosen}
    known = [each for each in chosen if not reasons[each.id]]
    ends = [each.last for each in known if each.observations and each.last - each.first >= WARM_UP]
    newest = max(ends, default=0)
    reasons |= {each.id: _trouble(each, newest) for each in known}

    outlooks, sound = [], [each for each in known if not reasons[each.id]]
    found = stored_or_issued(runtime, sound, query)
    for record in sound:
        if not isinstance(made := found[record.id], Made):
            reasons[record.id] = str(made)
        elif (outlook := described(runtime, made, query.level))["expected_apy_pct"] is None:
            reasons[record.id] = "Its price grows too fast to be a yield. Check the data."
        else:
            outlooks.append(record.summary | {"denomination": record.denomination} | outlook)
    outlooks.sort(key=lambda each: -each["expected_apy_pct"])
    return Ranking(
        simulated=simulated,
        meaning=BASE_YIELD,
        items=[RankedPool(rank=rank, **each) for rank, each in enumerate(outlooks, 1)],
        unranked=[
            Unranked(name=each.name, reason=reason, flags=[*in_force(each)])
            for each in chosen
            if (reason := reasons[each.id])
        ],
    )


def _fails(record: Record, query: RankingQuery) -> bool:
    """Whether the pool is known not to pass the filters."""
    if query.denomination and record.denomination not in (None, query.denomination):
        return True
    return (tvl := record.summary.get("tvl")) is not None and tvl < (query.min_tvl or 0)


def _unknown(record: Record, query: RankingQuery) -> str | None:
    if query.denomination and not record.denomination:
        return (
            "Its denomination is not known. Set it with PATCH /pools/{name} "
            f'{{"denomination": "{query.denomination}"}}.'
        )
    if query.min_tvl and record.summary.get("tvl") is None:
        return "Its TVL is not known. Upload a tvl column, or leave out min_tvl."
    return None


def _trouble(record: Record, newest: int) -> str | None:
    flags = in_force(record)
    if messages := [flags[kind] for kind in UNRANKED if kind in flags]:
        return " ".join(messages)
    if record.observations and newest - record.last > MAX_LAG:
        return (
            f"Its data is stale: it ends on {iso(record.last)[:10]}, over a week before the newest "
            f"in this ranking ({iso(newest)[:10]}). Sync or upload newer data."
        )
    return None

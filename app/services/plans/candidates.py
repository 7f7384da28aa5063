"""Each pool as the plan sees it: its forecast, its size, and how much it may hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.errors import Problem
from app.forecasting.allocation.deposits import Pools
from app.forecasting.allocation.stableswap import Reserves
from app.forecasting.arrays import ratio
from app.forecasting.data.series import growth_of
from app.forecasting.events.detectors import NO_NEW_MONEY, UNRANKED
from app.schemas.forecasts import Unranked
from app.services.forecasts.ranking import Assessed, assess, flagged
from app.services.plans.question import Question
from app.services.runtime import Runtime
from app.store.tables import Json, SeriesRow

NO_TVL = "Its TVL is not known, so neither is what a deposit would earn. Upload a tvl column."
FILTERED = "It does not pass your filters."
EXCLUDED = "You excluded it."


@dataclass(frozen=True)
class Candidate:
    record: SeriesRow
    forecast: Json
    """Empty for a pool that is held and cannot be judged."""
    held: float
    ceiling: float = np.inf
    note: str | None = None
    """The reason for the ceiling."""
    flagged: bool = False


def candidates(runtime: Runtime, question: Question) -> tuple[list[Candidate], list[Unranked]]:
    """Also the pools that would have been candidates, and why they are not."""
    found, left_out = [], []
    for each in assess(runtime, question.pools, question.spec, question.query):
        closed = each.reason
        if not closed and (cause := _why_closed(each.record, question)):
            closed = Problem(cause)
        if each.record.name in question.held:
            found.append(_held(runtime, question, each._replace(reason=closed)))
        elif closed:
            left_out.append(each._replace(reason=closed).unranked(question.spec.target))
        else:
            found.append(Candidate(each.record, each.forecast or {}, held=0))
    return found, left_out


def as_pools(found: Sequence[Candidate], question: Question) -> Pools:
    summaries = [each.record.summary_for(question.spec.target) for each in found]
    apys = np.array([each.forecast.get("expected_apy_pct") for each in found], dtype=float)
    staking = np.array([each.forecast.get("parts", {}).get("staking") for each in found], float)
    growth = growth_of(apys, question.spec.horizon)
    return Pools(
        growth=growth,
        staking=growth * ratio(staking, apys),
        tvl=np.array([each.get("sound_tvl") for each in summaries], dtype=float),
        held=np.array([each.held for each in found], dtype=float),
        reserves=[_reserves(c.record, each) for c, each in zip(found, summaries, strict=True)],
        ceilings=np.array([each.ceiling for each in found], dtype=float),
        flagged=np.array([each.flagged for each in found], dtype=bool),
    )


def _why_closed(record: SeriesRow, question: Question) -> str | None:
    """Why a pool that has a forecast takes no more money."""
    query, target = question.query, question.spec.target
    if record.name in question.excluded:
        return EXCLUDED
    if record.name not in question.passing:
        return FILTERED
    if (tvl := record.summary_for(target).get("sound_tvl")) is None:
        return NO_TVL
    if not tvl or tvl < query.smallest_tvl:
        return f"Its TVL of ${tvl:,.0f} is too small."
    return None if query.include_flagged else flagged(record, target, NO_NEW_MONEY)


def _held(runtime: Runtime, question: Question, assessed: Assessed) -> Candidate:
    """A flagged pool is left. One that merely cannot be judged is kept as it is."""
    (record, forecast, reason), query, spec = assessed, question.query, question.spec
    held, tvl = question.held[record.name], record.summary_for(spec.target).get("tvl")
    if not query.include_flagged and (warning := flagged(record, spec.target, UNRANKED)):
        anyway = query.model_copy(update={"include_flagged": True})
        (own,) = assess(runtime, [record], spec, anyway)  # For what staying would earn.
        return Candidate(record, own.forecast or {}, held, 0, warning, flagged=True)
    if record.name in question.excluded:
        return Candidate(record, forecast or {}, held, 0, EXCLUDED)
    if tvl is not None and tvl < held:
        note = f"Its whole TVL is ${tvl:,.0f}, which is less than you hold. Check the pool itself."
        return Candidate(record, {}, held, held, note)
    if reason:
        return Candidate(record, forecast or {}, held, held, reason.cause)
    return Candidate(record, forecast or {}, held)


def _reserves(record: SeriesRow, summary: Json) -> Reserves | None:
    is_stable = summary.get("reserves") and not (record.listing or {}).get("crypto_pool")
    return Reserves(*summary["reserves"]) if is_stable else None

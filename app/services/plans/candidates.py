"""Each pool as the plan sees it: its forecast, its size, and how much it may hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.errors import Problem
from app.forecasting.allocation.deposits import Pools
from app.forecasting.allocation.stableswap import Reserves
from app.forecasting.arrays import ratio
from app.forecasting.data.series import growth_of
from app.forecasting.events.detectors import UNRANKED
from app.schemas.forecasts import Unranked
from app.services.forecasts.ranking import Assessed, assess, flagged
from app.services.plans.question import Question
from app.services.runtime import Runtime
from app.store.tables import Json, SeriesRow

NO_TVL = "Its TVL is not known, so neither is what a deposit would earn. Upload a tvl column."
CLOSED = "It does not pass your filters, so it takes no more money."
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


def candidates(runtime: Runtime, question: Question) -> tuple[list[Candidate], list[Unranked]]:
    """Also the pools that would have been candidates, and why they are not."""
    found, left_out = [], []
    for each in assess(runtime, question.pools, question.spec, question.query):
        record, target = each.record, question.spec.target
        if not (each.reason or record.summary_for(target).get("tvl")):
            each = each._replace(reason=Problem(NO_TVL))
        if record.name in question.held:
            found.append(_held(runtime, question, each))
        elif each.reason:
            left_out.append(each.unranked(target))
        else:
            found.append(Candidate(record, each.forecast or {}, held=0))
    return found, left_out


def as_pools(found: Sequence[Candidate], question: Question) -> Pools:
    summaries = [each.record.summary_for(question.spec.target) for each in found]
    apys = np.array([each.forecast.get("expected_apy_pct") for each in found], dtype=float)
    staking = np.array([each.forecast.get("parts", {}).get("staking") for each in found], float)
    growth = growth_of(apys, question.spec.horizon)
    return Pools(
        growth=growth,
        staking=growth * ratio(staking, apys),
        tvl=np.array([each.get("tvl") for each in summaries], dtype=float),
        held=np.array([each.held for each in found], dtype=float),
        reserves=[_reserves(c.record, each) for c, each in zip(found, summaries, strict=True)],
        ceilings=np.array([each.ceiling for each in found], dtype=float),
    )


def _held(runtime: Runtime, question: Question, assessed: Assessed) -> Candidate:
    """A flagged pool is left. One that merely cannot be judged is kept as it is."""
    (record, forecast, reason), query = assessed, question.query
    held = question.held[record.name]
    if record.name in question.excluded:
        return Candidate(record, forecast or {}, held, 0, EXCLUDED)
    if not query.include_flagged and (warning := flagged(record, question.spec.target, UNRANKED)):
        anyway = query.model_copy(update={"include_flagged": True})
        (own,) = assess(runtime, [record], question.spec, anyway)  # For what staying would earn.
        return Candidate(record, own.forecast or {}, held, 0, warning)
    if reason or record.name not in question.open_names:
        return Candidate(record, forecast or {}, held, held, reason.cause if reason else CLOSED)
    return Candidate(record, forecast or {}, held)


def _reserves(record: SeriesRow, summary: Json) -> Reserves | None:
    is_stable = summary.get("reserves") and not (record.listing or {}).get("crypto_pool")
    return Reserves(*summary["reserves"]) if is_stable else None

"""The plan, replayed on a benchmark's frozen data and out-of-sample forecasts."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np

from app.errors import Invalid, TooLarge
from app.forecasting.allocation.backtest import overlapping
from app.forecasting.allocation.pool_record import known, paid
from app.forecasting.allocation.replay import Outcome, PolicyName, Replay
from app.forecasting.arrays import Ints
from app.forecasting.data.design import Design
from app.remedies import correct_option
from app.schemas.backtests import BacktestQuery, Holding, Strategy
from app.services.plans.backtest_pools import Selection
from app.store.tables import Json
from app.times import DAY, HOUR, YEAR, iso_date, to_time

MAX_REBALANCINGS = 800
ASSUMES = (
    "It assumes that other depositors do not react: your money is added to the recorded TVL, and "
    "shares the recorded fees and rewards. It bears losses of the virtual price. Depegs, the "
    "coins' own prices and any part of the yield that is not known are left out. Slippage counts "
    "only where a stable pool's balances and amplification are known."
)


def replayed(
    designs: Mapping[str, Design],
    model: str,
    chosen: Selection,
    query: BacktestQuery,
) -> Json:
    """The fields of a `Backtest` that the replay decides."""
    assert query.amount_usd and query.cost_bps is not None
    together = overlapping(chosen.tables) or chosen.tables
    test_start = max(int(chosen.tables[name]["origin"][0]) for name in together)
    start = to_time(query.start) if query.start else -(-test_start // DAY) * DAY
    edges = _day_edges([*designs.values()], start)
    dates = edges[: -1 : query.rebalance_days]
    if len(dates) > MAX_REBALANCINGS:
        raise TooLarge(
            f"That is over {MAX_REBALANCINGS} rebalancings. Give a later start, or more days "
            "between them.",
            correct_option("rebalance_days"),
        )
    horizon = query.horizon_hours * HOUR
    seen = [
        known(each, model, chosen.tables[name], dates, horizon) for name, each in designs.items()
    ]
    if np.isnan([each.expected[0] for each in seen]).all():
        raise Invalid(
            f"No pool has a forecast by {iso_date(start)}. Give a later start, such as "
            f"{iso_date(test_start + DAY)}, or none.",
            correct_option("start"),
        )
    days = [paid(each, edges, name in chosen.erratic) for name, each in designs.items()]
    amount, costs = query.amount_usd, query.costs(query.cost_bps)
    replay = Replay(
        seen, days, query.rebalance_days, amount, costs, query.limits, query.smallest_tvl
    )
    outcomes = {policy: replay.run(policy) for policy in get_args(PolicyName)}
    holdings = [
        Holding(time=date, amounts_usd={n: x for n, x in zip(designs, row, strict=True) if x})
        for date, row in zip(dates.tolist(), outcomes["plan"].holdings.round(2), strict=True)
    ]
    return {
        "days": edges[:-1].tolist(),
        "strategies": [_strategy(name, each, amount) for name, each in outcomes.items()],
        "holdings": holdings,
        "leaves_out": ASSUMES,
    }


def _day_edges(designs: Sequence[Design], start: int) -> Ints:
    end = max(int(each.series.times[-1]) for each in designs)
    if end < start + DAY:
        cause = f"The benchmark's data ends on {iso_date(end)}. Give an earlier start."
        raise Invalid(cause, correct_option("start"))
    return np.arange(start, end + 1, DAY)


def _strategy(name: PolicyName, outcome: Outcome, amount: float) -> Strategy:
    cumulative = 100 * outcome.earned.cumsum() / amount
    return Strategy(
        name=name,
        apy_pct=cumulative[-1] * YEAR / (DAY * len(cumulative)),
        return_pct=cumulative[-1],
        turnover=outcome.moved / amount,
        costs_usd=round(outcome.costs, 2),
        cumulative_pct=cumulative.tolist(),
    )

"""What following the plan would have earned, beside four simple policies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from app.forecasting.allocation.deposits import Costs, Moves, Pools
from app.forecasting.allocation.plan import Limits, best_moves
from app.forecasting.allocation.pool_record import Known, Paid
from app.forecasting.arrays import Floats, ratio
from app.forecasting.events.detectors import MAX_LAG

PolicyName = Literal["plan", "todays_split", "best_pool", "top_apy", "by_tvl"]
Weights = Callable[[Pools, float], Floats]


@dataclass(frozen=True, eq=False)
class Outcome:
    holdings: Floats
    """Dollars in each pool, after each rebalancing."""
    earned: Floats
    """Dollars on each day, after costs and losses."""
    costs: float
    moved: float


@dataclass(frozen=True, eq=False)
class Replay:
    """Income is taken out as it comes, and costs are paid apart. A loss shrinks the money."""

    known: Sequence[Known]
    paid: Sequence[Paid]
    rebalance_days: int
    amount: float
    costs: Costs
    limits: Limits
    min_tvl: float

    def run(self, policy: PolicyName) -> Outcome:
        growth, staking, tvl, one_off = (
            np.array([getattr(each, name) for each in self.paid]).T
            for name in ("growth", "staking", "tvl", "one_off")
        )
        held, money, earned = np.zeros(len(self.paid)), self.amount, np.zeros(len(growth))
        made: list[Moves] = []
        for day in range(len(growth)):
            if not day % self.rebalance_days:
                made.append(moves := self._rebalance(policy, len(made), held, money))
                held, earned[day] = moves.amounts, -moves.cost
            income = Pools.without_us(growth[day], staking[day], tvl[day]).income(held)
            # A loss falls on every dollar. A gain is a sum, such as a donation, and is shared.
            share = np.where(one_off[day] > 0, np.nan_to_num(ratio(tvl[day], tvl[day] + held)), 1)
            change = held * np.expm1(one_off[day]) * share
            earned[day] += income.sum() + change.sum()
            kept = min(money + change.sum(), self.amount)
            held = (held + change) * (kept / max(money + change.sum(), kept, 1e-9))
            money = kept
        holdings = np.array([each.amounts for each in made])
        return Outcome(holdings, earned, sum(m.cost for m in made), sum(m.moved for m in made[1:]))

    def _rebalance(self, policy: PolicyName, date: int, held: Floats, money: float) -> Moves:
        as_of, expected, staking, today, tvl, flagged, closed = (
            np.array([getattr(each, name)[date] for each in self.known])
            for name in ("as_of", "expected", "staking", "today", "tvl", "flagged", "closed")
        )
        # Money leaves a pool whose data has stopped, since what it earns there is not known.
        current = as_of >= as_of.max(where=~np.isnan(expected), initial=0) - MAX_LAG
        growth = np.where(current & (tvl > 0), expected if policy == "plan" else today, np.nan)
        recorded = Pools.without_us(growth, staking, tvl)
        reserves = [each.reserves[date] for each in self.known]
        most = np.where(closed | (tvl < self.min_tvl), held, np.inf)
        ceilings = np.where(flagged | np.isnan(growth), 0, most)
        # Had the money been there, the pool would have shown a larger TVL and a lower yield.
        diluted = recorded.growth_at(held)
        pools = Pools(diluted, staking, tvl + held, held, reserves, ceilings, flagged)
        # Every policy starts with the money in place, as one who compares them would have it.
        costs = self.costs if date else replace(self.costs, rate=0)
        if policy == "plan":
            return best_moves(pools, money, costs, self.limits)
        return Moves(pools, _simple(SIMPLE[policy], recorded, money), costs)


def _simple(weights: Weights, pools: Pools, money: float) -> Floats:
    """Simple policies know today's APY and TVL, and heed no costs, flags or limits."""
    is_open = ~np.isnan(pools.growth)
    shares = np.where(is_open, weights(pools, money) if is_open.any() else 0, 0.0)
    return money * shares / (shares.sum() or 1)


def _only_best(scores: Floats) -> Floats:
    return (np.arange(len(scores)) == np.nanargmax(scores)).astype(float)


SIMPLE: dict[PolicyName, Weights] = {
    "todays_split": lambda pools, money: best_moves(pools, money, Costs(), Limits()).amounts,
    "best_pool": lambda pools, money: _only_best(pools.growth_at(money)),
    "top_apy": lambda pools, _: _only_best(pools.growth),
    "by_tvl": lambda pools, _: pools.tvl,
}

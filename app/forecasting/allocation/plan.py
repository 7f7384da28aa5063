"""`best_moves`: the split with the highest expected income after costs. The backtest calls it too.

At the best split, the last dollar earns the same in every pool, net of what moving it costs. For
any such marginal return, each pool's amount has a closed form, and bisection finds the return at
which the amounts add up to the money.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.forecasting.allocation.deposits import Costs, Moves, Pools
from app.forecasting.arrays import Floats, Ints, Mask, ratio

TIERS = 32  # Slippage is taken as linear within each of this many steps up, and down.
FIRST_TIER = 1e-3
SMALLEST_GAIN = 1e-6  # Of the money. A move that adds less is not worth making.
BISECTIONS = 48
TRIES = 4
CENT = 0.01


@dataclass(frozen=True)
class Limits:
    share: float = 1
    """Of the money, in one pool."""
    tvl_share: float = 1
    """Of a pool's TVL, with the deposit in it."""

    def ceilings(self, pools: Pools, amount: float) -> Floats:
        """A pool whose TVL is not known takes no more money, since its dilution is not known."""
        room = np.full(len(pools.held), np.inf)
        if self.tvl_share < 1:
            room = pools.others * self.tvl_share / (1 - self.tvl_share)
        most = np.minimum(np.where(pools.tvl > 0, room, pools.held), self.share * amount)
        return np.minimum(np.where(np.isnan(pools.growth), pools.held, most), pools.ceilings)


def best_moves(pools: Pools, amount: float, costs: Costs, limits: Limits) -> Moves:
    """`amount` is all the money: what is held, and cash. What no pool is worth stays in cash.

    Gas makes each move a yes or a no. The result is within one move's gas of the best.
    """
    hurdle, ceilings = costs.gas + SMALLEST_GAIN * amount, limits.ceilings(pools, amount)
    cash = max(amount - pools.held.sum(), 0)
    tiers = _Tiers.of(pools.with_cash(cash), np.append(ceilings, amount), costs.rate)
    optional = np.append(pools.held <= ceilings, False)  # Cash is free, and a cut is not a choice.
    splits, frozen = [tiers.start], optional & np.append(np.isnan(pools.growth), False)
    for _ in range(TRIES):
        rough, cut_short = _split(tiers, amount, frozen, hurdle * optional)
        unmoved = optional & (rough == tiers.held)
        splits.append(_split(tiers, amount, unmoved, np.zeros_like(rough))[0])
        if not (optional & cut_short).any():
            break
        frozen |= optional & cut_short  # At that size it may not pay for its gas: try without it.
    options = [Moves(pools, each[:-1], replace(costs, gas=hurdle)) for each in splits]
    return replace(max(options, key=lambda each: each.gain), costs=costs)


class _Tiers(NamedTuple):
    """A row for each pool, cut into steps from 0 to its ceiling. The fields are as in `Pools`."""

    held: Floats
    shared: Floats
    others: Floats
    steady: Floats
    edges: Floats
    cost_rates: Floats
    """For each dollar in a step. Negative below what is held, since keeping it saves the cost."""

    @classmethod
    def of(cls, pools: Pools, ceilings: Floats, cost_rate: float) -> "_Tiers":
        held, ceilings = pools.held[:, None], ceilings[:, None]
        start = np.minimum(held, ceilings)
        # The first step is small beside both the pool and the money.
        first = FIRST_TIER * np.clip(pools.others / np.maximum(ceilings[:, 0], 1), FIRST_TIER, 1)
        steps = np.geomspace(first, 1, TIERS, axis=1)
        edges = np.hstack([start * (1 - steps[:, ::-1]), start, start + (ceilings - start) * steps])
        costs = cost_rate / 2 * np.abs(edges - held) + pools.slippage(edges - held)
        rates = np.nan_to_num(ratio(np.diff(costs), np.diff(edges)))
        return cls(pools.held, pools.shared, pools.others, pools.steady, edges, rates)

    @property
    def start(self) -> Floats:
        """What is held, cut to the ceilings."""
        return self.edges[:, TIERS]

    def only(self, rows: Ints) -> "_Tiers":
        return _Tiers(*(each[rows] for each in self))

    def wanted(self, marginal: float, hurdles: Floats) -> Floats:
        """Each amount if a dollar earns `marginal` elsewhere. A move must gain its hurdle."""
        held, shared, others, steady, edges, cost_rates = self
        needed = marginal + cost_rates - steady[:, None]
        # The last dollar of x earns shared * others / (others + x)², which is solved for x.
        size = np.sqrt((shared * others)[:, None] / np.maximum(needed, 1e-100))
        best = np.where(needed > 0, size - others[:, None], np.inf)
        reached = np.clip(best, edges[:, :-1], edges[:, 1:])
        changes = reached - np.clip(self.start[:, None], edges[:, :-1], edges[:, 1:])
        amounts = self.start + changes.sum(axis=1)
        diluted = shared * others / np.maximum((others + held) * (others + amounts), CENT)
        gains = diluted * (amounts - held) - (needed * changes).sum(axis=1)
        return np.where((hurdles > 0) & (gains < hurdles), held, amounts)


def _split(tiers: _Tiers, amount: float, frozen: Mask, hurdles: Floats) -> tuple[Floats, Mask]:
    """The amounts, and the row, if any, that got only part of the move that it wants."""
    hurdles = np.where(frozen, np.inf, hurdles)
    low, high = (
        -1.0,
        1 + float((tiers.steady + tiers.shared / np.maximum(tiers.others, CENT)).max()),
    )
    most, least = tiers.wanted(low, hurdles), tiers.wanted(high, hurdles)
    for _ in range(BISECTIONS):
        rows, middle, amounts = np.flatnonzero(most > least), (low + high) / 2, least.copy()
        amounts[rows] = tiers.only(rows).wanted(middle, hurdles[rows])
        if amounts.sum() > amount:
            low, most = middle, amounts
        else:
            high, least = middle, amounts
    # A range is left where demand jumps: for cash, for yield that is not diluted, and for gas.
    ranges = np.maximum(most - least, 0)
    taken = np.clip(amount - least.sum() - (ranges.cumsum() - ranges), 0, ranges)
    amounts = np.where(np.abs(least + taken - tiers.held) < CENT, tiers.held, least + taken)
    return np.maximum(amounts, 0), (taken > CENT) & (ranges - taken > CENT)

"""Curve's stableswap invariant, and what it charges for entering or leaving a pool in one coin.

Balances have a row for each pool and a column for each coin, all in one unit of value. A pool with
fewer coins than there are columns has NaN in the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from app.forecasting.arrays import Floats, Mask

NEWTON_STEPS = 255
LARGEST_WITHDRAWAL = 0.25
"""Of a pool, in one coin. More comes out in several, and is charged at the same rate."""


class Reserves(NamedTuple):
    """What a stable pool's prices depend on, besides its size."""

    shares: Sequence[float]
    amplification: float
    fee: float
    offpeg_fee_multiplier: float


def invariant(balances: Floats, amplification: Floats) -> Floats:
    """D: the value that each pool would hold if it were balanced."""
    total, count = np.nansum(balances, axis=1), _coin_count(balances)
    weight, d = amplification * count, total
    for _ in range(NEWTON_STEPS):
        term = _product_term(balances, d)
        step = ((weight - 1) * d + term - weight * total) / (weight - 1 + (count + 1) * term / d)
        d = d - step
        if (step <= 1e-14 * d).all():
            break
    return d


@dataclass(frozen=True, eq=False)
class StablePools:
    balances: Floats
    """Scaled so that D is 1."""
    amplification: Floats
    fee: Floats
    offpeg_fee_multiplier: Floats

    @classmethod
    def of(cls, pools: Sequence[Reserves]) -> Self:
        shares = np.full((len(pools), max(len(each.shares) for each in pools)), np.nan)
        for row, each in zip(shares, pools, strict=True):
            row[: len(each.shares)] = each.shares
        amplification, fee, multiplier = np.array([each[1:] for each in pools]).T
        balances = shares / invariant(shares, amplification)[:, None]
        return cls(balances, amplification, fee, multiplier)

    def slippage(self, changes: Floats, in_run: Mask | bool = False) -> Floats:
        """The cost, with fees, of each change in a row's pool. Both are shares of that pool.

        A deposit is in the scarcest coin and a withdrawal in the most plentiful, which cost least.
        But in a run the plentiful coin is the one to flee, so money leaves in the scarcest.
        Coins count at the pool's own prices, so that a bonus for a scarce coin is no income.
        """
        traded = np.maximum(changes, -LARGEST_WITHDRAWAL)
        scarce, plentiful = np.nanargmin(self.balances, 1), np.nanargmax(self.balances, 1)
        coin = np.where(
            (traded > 0) | np.reshape(in_run, (-1, 1)), scarce[:, None], plentiful[:, None]
        )
        old, d = self.balances.T[:, :, None], 1 + traded  # Now coins, pools, changes.
        is_traded = np.arange(len(old))[:, None, None] == coin
        new = np.where(is_traded, self._last_balance(np.where(is_traded, np.nan, old), d), old)
        paid = new - old + self._fee_rates(old, new, d) * np.abs(new - old * d)
        cost = np.maximum(np.nansum(self._prices.T[:, :, None] * paid, axis=0) - traded, 0)
        return cost * np.divide(changes, traded, out=np.zeros_like(cost), where=traded != 0)

    @property
    def _count(self) -> Floats:
        return _coin_count(self.balances)[:, None]

    @property
    def _prices(self) -> Floats:
        """What a little more of each coin adds to D."""
        term = _product_term(self.balances, np.ones(len(self.balances)))[:, None]
        weight = self.amplification[:, None] * self._count
        return (weight + term / self.balances) / (weight - 1 + (self._count + 1) * term)

    def _last_balance(self, others: Floats, d: Floats) -> Floats:
        """The balance that gives the invariant `d` beside the others. It solves a quadratic."""
        count = self._count
        weight = self.amplification[:, None] * count
        linear = np.nansum(others, axis=0) + d / weight - d
        constant = d * d / (count * weight) * np.nanprod(d / (count * others), axis=0)
        return (np.sqrt(linear**2 + 4 * constant) - linear) / 2

    def _fee_rates(self, old: Floats, new: Floats, d: Floats) -> Floats:
        """On each coin's distance from a proportional change. They rise away from balance."""
        count, multiplier = self._count, np.maximum(self.offpeg_fee_multiplier[:, None], 1)
        own, even = old + new, (1 + d) / count
        evenness = 4 * own * even / (own + even) ** 2
        base = self.fee[:, None] * count / (4 * (count - 1))
        return base * multiplier / ((multiplier - 1) * evenness + 1)


def _coin_count(balances: Floats) -> Floats:
    return (~np.isnan(balances)).sum(axis=1, dtype=np.float64)


def _product_term(balances: Floats, d: Floats) -> Floats:
    """D to the power n + 1, over n to the power n and the product of the balances."""
    return d * np.nanprod((d / _coin_count(balances))[:, None] / balances, axis=1)

"""What money earns in each pool once it shares the pool's income, and what moving it costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.forecasting.allocation.stableswap import Reserves, StablePools
from app.forecasting.arrays import Floats, Ints, Mask, ratio

SMALLEST_OTHERS = 0.01
"""Of a pool's TVL. With nobody else in it, one dollar would seem to earn all its income."""


@dataclass(frozen=True, eq=False)
class Pools:
    """An entry for each pool. Money is in dollars, and growth is over the horizon."""

    growth: Floats
    """Expected at today's TVL. NaN for a pool that cannot be judged, which is left as it is."""
    staking: Floats
    """The part of it that accrues inside the coins, and so is never diluted."""
    tvl: Floats
    """With what is `held`. NaN if it is not known."""
    held: Floats
    reserves: Sequence[Reserves | None]
    ceilings: Floats | float = np.inf
    """The most that each may hold, whatever the caller's limits: 0 for one that must be left."""
    flagged: Mask | bool = False

    @classmethod
    def without_us(cls, growth: Floats, staking: Floats, tvl: Floats) -> "Pools":
        """As they were recorded: nothing is held, so any amount is added to the TVL."""
        return cls(growth, staking, tvl, np.zeros_like(tvl), [None] * len(tvl))

    def with_cash(self, cash: float) -> "Pools":
        """As one more pool, which earns nothing. Ceilings are not kept."""
        growth, staking, tvl = (np.append(a, 0) for a in (self.growth, self.staking, self.tvl))
        held, flagged = np.append(self.held, cash), np.append(self._flagged, False)
        return Pools(growth, staking, tvl, held, [*self.reserves, None], flagged=flagged)

    def without_slippage(self) -> "Pools":
        return replace(self, reserves=[None] * len(self.held))

    @cached_property
    def others(self) -> Floats:
        """What everyone else holds; 0 if that is not known."""
        return np.nan_to_num(np.maximum(self.tvl - self.held, SMALLEST_OTHERS * self.tvl))

    @cached_property
    def shared(self) -> Floats:
        """The fees and rewards that all of a pool's depositors share."""
        return self._diluted * (self.others + self.held)

    @cached_property
    def steady(self) -> Floats:
        """The growth that a deposit does not change: staking, and any expected loss."""
        return np.nan_to_num(self.growth) - self._diluted

    def growth_at(self, amounts: Floats | float) -> Floats:
        diluted = self.steady + np.nan_to_num(ratio(self.shared, self.others + amounts))
        return np.where(np.isnan(self.growth), np.nan, diluted)

    def income(self, amounts: Floats) -> Floats:
        return amounts * np.nan_to_num(self.growth_at(amounts))

    def slippage(self, changes: Floats) -> Floats:
        """For a row of deposits or withdrawals in each pool; 0 where it is not known."""
        costs, known = np.zeros_like(changes), self.with_slippage
        if len(known):
            tvl = self.tvl[known, None]
            costs[known] = tvl * self._stable.slippage(changes[known] / tvl, self._flagged[known])
        return costs

    @cached_property
    def with_slippage(self) -> Ints:
        has_reserves = np.array([each is not None for each in self.reserves], dtype=bool)
        return np.flatnonzero(has_reserves & (self.tvl > 0))

    @property
    def _flagged(self) -> Mask:
        return np.broadcast_to(self.flagged, self.held.shape)

    @cached_property
    def _diluted(self) -> Floats:
        return np.fmax(self.growth - np.nan_to_num(self.staking), 0) * (self.tvl > 0)

    @cached_property
    def _stable(self) -> StablePools:
        return StablePools.of([each for at in self.with_slippage if (each := self.reserves[at])])


@dataclass(frozen=True)
class Costs:
    rate: float = 0
    """The share lost on money that moves between pools, or between a pool and cash."""
    gas: float = 0
    """For each deposit and each withdrawal."""


@dataclass(frozen=True, eq=False)
class Moves:
    """From what is held to other amounts."""

    pools: Pools
    amounts: Floats
    costs: Costs

    @cached_property
    def changes(self) -> Floats:
        return self.amounts - self.pools.held

    @property
    def moved(self) -> float:
        """Each dollar counts once, though it may leave one pool and enter another."""
        return float(np.abs(self.changes).sum() + abs(self.changes.sum())) / 2

    @property
    def fees(self) -> float:
        return self.costs.rate * self.moved

    @property
    def gas(self) -> float:
        return self.costs.gas * int(np.count_nonzero(self.changes))

    @cached_property
    def slippage(self) -> Floats:
        return self.pools.slippage(self.changes[:, None])[:, 0]

    @property
    def cost(self) -> float:
        return self.fees + self.gas + float(self.slippage.sum())

    @property
    def extra_income(self) -> float:
        return float((self.pools.income(self.amounts) - self.pools.income(self.pools.held)).sum())

    @property
    def gain(self) -> float:
        """Over staying put."""
        return self.extra_income - self.cost

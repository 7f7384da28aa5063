"""What a pool holds: each coin's balance, its price and its share by value."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from app.forecasting.arrays import Floats, Ints, Mask
from app.forecasting.data.currencies import currency_of
from app.forecasting.data.series import BALANCE_SUFFIX, PRICE_SUFFIX, Series
from app.times import WEEK

PRICE_LIFE = WEEK
TRACE = 1e-6  # Of the most that the pool has held of a coin.
LIKE_BALANCES = 20  # Coins of like worth have been held in amounts within this factor.


@dataclass(frozen=True, eq=False)
class Holdings:
    """Each table is coins by rows, with NaN for a blank, and uses no later row."""

    coins: list[str]
    times: Ints
    balances: Floats
    prices: Floats

    @classmethod
    def of(cls, series: Series) -> Self:
        readings, blank = series.readings, np.full(len(series.times), np.nan)
        coins = [n.removesuffix(BALANCE_SUFFIX) for n in readings if n.endswith(BALANCE_SUFFIX)]
        coins = coins if len(coins) > 1 else []

        def table(suffix: str) -> Floats:
            # A sync numbers the price of the coin VIRTUAL, to tell it from the virtual price.
            columns = [
                readings.get(coin + suffix, readings.get(f"{coin}_{at}{suffix}", blank))
                for at, coin in enumerate(coins)
            ]
            return np.array(columns).reshape(len(coins), len(blank))

        balances, prices = table(BALANCE_SUFFIX), table(PRICE_SUFFIX)
        # A coin that has run out keeps a trace, so that its ratio to the others is a number.
        traces = TRACE * np.fmax.accumulate(balances, axis=1) * (balances > 0).any(axis=0)
        balances = np.where(balances == 0, traces, balances)
        return cls(coins, series.times, *(np.where(t > 0, t, np.nan) for t in (balances, prices)))

    @cached_property
    def shares(self) -> Floats:
        """Fractions of the pool's value. NaN where the coins differ and lack prices."""
        values = self.balances * self.unit_values
        return values / values.sum(axis=0)

    @cached_property
    def unit_values(self) -> Floats:
        """The newest full set of prices. Without a recent one, coins that are alike count as 1."""
        priced = ~np.isnan(self.prices.sum(axis=0))
        newest = np.maximum.accumulate(np.where(priced, np.arange(len(priced)), 0))
        recent = priced[newest] & (self.times - self.times[newest] <= PRICE_LIFE)
        return np.where(recent, self.prices[:, newest], np.where(self._alike, 1, np.nan))

    @property
    def mixes_currencies(self) -> bool:
        """Whether the symbols show coins with no peg to each other, such as USDT and WETH."""
        return len({currency_of(coin) for coin in self.coins} - {None}) > 1

    @property
    def _alike(self) -> Mask:
        """Once it is true it stays so, since a run leaves like coins in very unlike amounts."""
        largest, smallest = self.balances.max(0, initial=0), self.balances.min(0, initial=np.inf)
        close = (largest <= LIKE_BALANCES * smallest) & (not self.mixes_currencies)
        return np.logical_or.accumulate(close)

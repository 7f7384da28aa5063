"""One of a pool's coins against another: how much of it the pool holds, and what it is worth."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from app.forecasting.arrays import Floats, Ints, Mask
from app.forecasting.data.holdings import Holdings
from app.forecasting.events.normal import Measure, first_of_each_day, normal

# Sizes are logarithms of ratios.
SURPLUS_OF_TWO, SURPLUS_OF_MORE = np.log(2), np.log(3)  # From even, to 67/33 or to 60/20/20.
DISCOUNT = 0.02
NEAR_PAR = np.log(2)
# A peg's usual move in a day. Coins of unlike price, such as cDAI and USDT, must be steadier.
DAILY_MOVE_NEAR_PAR, DAILY_MOVE = 0.01, 0.002
GLITCH, GLITCH_DAYS = np.log(5), 3
TRADED = 0.25  # In a real leap, another balance moves by this share of its value or more.
DRAINING, MOVED = np.log(2), 0.03


@dataclass(frozen=True, eq=False)
class Pair:
    holdings: Holdings
    balances: Floats
    """Without glitches."""
    coin: int
    peer: int

    @cached_property
    def surplus(self) -> Measure:
        """The coin's balance over its peer's. Its normal is never less than an even split.

        It counts tokens, since at spot prices a falling price would hide a swelling balance.
        """
        times, values = self.holdings.times, self._log_ratio(self.balances)
        threshold = SURPLUS_OF_TWO if len(self.balances) == 2 else SURPLUS_OF_MORE
        return Measure(times, values, np.maximum(normal(times, values), self.even), threshold)

    @cached_property
    def discount(self) -> Measure:
        """The peer's price over the coin's, so that a move of the whole market cancels out."""
        times = self.holdings.times
        values = np.log(self._peer_prices / self.holdings.prices[self.coin])
        return Measure(times, values, normal(times, values), DISCOUNT)

    @cached_property
    def spot_even(self) -> Floats:
        """The surplus at which the two balances are worth the same."""
        return -self._log_ratio(self.holdings.unit_values)

    @cached_property
    def even(self) -> Floats:
        """The same, at normal prices."""
        return normal(self.holdings.times, self.spot_even)

    @property
    def _peer_prices(self) -> Floats:
        """Until another coin has a price, the peer is the unit that prices are given in."""
        alone = np.isnan(np.delete(self.holdings.prices, self.coin, axis=0)).all(axis=0)
        return np.where(np.logical_and.accumulate(alone), 1, self.holdings.prices[self.peer])

    @cached_property
    def pegged(self) -> Mask:
        """Whether the two prices normally move together."""
        times, values = self.holdings.times, self.discount.values
        rows, moves = first_of_each_day(times, values), np.full(len(times), np.nan)
        moves[rows[1:]] = np.abs(np.diff(values[rows]))
        limit = np.where(np.abs(self.discount.normal) < NEAR_PAR, DAILY_MOVE_NEAR_PAR, DAILY_MOVE)
        return (normal(times, moves) < limit) & (not self.holdings.mixes_currencies)

    @property
    def both_moved(self) -> Mask:
        """In the last few days. A wrong reading moves only one."""
        own = self.balances[[self.coin, self.peer]]
        return np.abs(np.log(own / lately(self.holdings.times, own))).min(axis=0) >= MOVED

    @property
    def names(self) -> list[str]:
        coins = [self.holdings.coins[each] for each in (self.coin, self.peer)]
        return [f"coin {each}" if each.isdigit() else each.upper() for each in coins]

    def _log_ratio(self, table: Floats) -> Floats:
        return np.log(table[self.coin] / table[self.peer])


def pairs(holdings: Holdings) -> Iterator[Pair]:
    balances = sound_balances(holdings)
    for coin, peer in permutations(range(len(holdings.coins)), 2):
        yield Pair(holdings, balances, coin, peer)


def sound_balances(holdings: Holdings) -> Floats:
    """Blank where one balance leaps and the others stay put, which no swap would do.

    A leap that is real counts once it is the median of the last few days.
    """
    balances, before = holdings.balances, lately(holdings.times, holdings.balances)
    changes = np.log(balances / before)
    if not (leapt := (np.abs(changes) > GLITCH).any(axis=0)).any():
        return balances
    moved = np.sort(
        np.abs(balances - before) * lately(holdings.times, holdings.unit_values), axis=0
    )
    # A flood of one coin drains another, which has too little to match it in value.
    drained = (changes > DRAINING).any(axis=0) & (changes < -DRAINING).any(axis=0)
    traded = drained | (moved[-2] >= TRADED * moved[-1])
    return np.where(leapt & ~traded, np.nan, balances)


def lately(times: Ints, table: Floats) -> Floats:
    return np.array([normal(times, each, GLITCH_DAYS, fewest=1) for each in table])

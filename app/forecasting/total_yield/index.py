"""A pool's total yield as a cumulative index, so that models forecast it as they do a price."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats, Ints, Mask, ratio
from app.forecasting.data.series import Series
from app.forecasting.targets import VIRTUAL_PRICE, Target
from app.forecasting.total_yield.quotes import BadQuotes, bad_quotes, rates_at
from app.times import DAY, YEAR

Part = Literal["base", "staking", "rewards"]
PARTS: tuple[Part, ...] = get_args(Part)
LONGEST_STEP = 3 * DAY  # Or twice the usual spacing. Longer is a gap.
LONGEST_BRIDGE = 30 * DAY  # Quotes fill a gap in the prices only if it is longer than this.
LARGEST_LOG = 600  # Keeps the index finite, whatever is quoted.


def to_series(name: str, target: Target, frame: pd.DataFrame) -> Series:
    """The target's series, from stored observations. It has no rows if they lack the target."""
    return (YieldIndex if target.has_parts else Series).from_frame(name, target, frame)


@dataclass(frozen=True, eq=False, kw_only=True)
class YieldIndex(Series):
    """It starts at 1, and grows by the parts that are known. Rates are log growth in a year.

    A quote pays for the step that ends at its row. Across a gap the lower of the two quotes
    stands in, so that look-backs have a number, but `outcomes` and `daily_rates` leave gaps out.
    """

    base_index: Floats
    has_price: Mask
    """The rows with a virtual price. Between two of them, its growth is the base yield."""
    after_gap: Mask
    quotes: Mapping[str, Floats]
    """By the keys of `QUOTE_NAMES`, the rate as it was known at each row, or NaN."""
    bad_quotes: Sequence[BadQuotes]
    unfilled: Mapping[str, Floats]
    """`extras` before each blank took the value before it."""

    @classmethod
    def from_frame(cls, name: str, target: Target, frame: pd.DataFrame) -> Self:
        columns = {str(name): column.to_numpy() for name, column in frame.items()}
        stored = Series(name, target, columns.pop("time"), columns.pop("value"), columns)
        rows = _index_rows(stored)
        times, prices = stored.times[rows], stored.values[rows]
        steps, quotes = np.diff(times, prepend=times[:1]), rates_at(stored, times)
        after_gap = steps > _longest_step(Series(name, target, times, prices), times)

        def earned(part: Part) -> Floats:
            rates = np.nan_to_num(quotes[part])
            return np.where(after_gap, np.minimum(rates, np.roll(rates, 1)), rates) * (steps / YEAR)

        observed = np.diff(np.log(prices), prepend=np.nan)
        base = np.where(np.isnan(observed), earned("base"), observed)
        total = base + earned("staking") + earned("rewards")
        if len(times) and times[-1] < stored.times[-1]:
            # Quotes since the newest price are known to its forecast, which is never a test row.
            for key, (newest,) in rates_at(stored, stored.times[-1:]).items():
                quotes[key][-1] = newest

        extras = {key: stored.last_known(each, times) for key, each in columns.items()}
        return cls(
            name,
            target,
            times,
            _index(total),
            extras,
            base_index=_index(base),
            has_price=~np.isnan(prices),
            after_gap=after_gap,
            quotes=quotes,
            bad_quotes=[*bad_quotes(stored)],
            unfilled={key: each[rows] for key, each in columns.items()},
        )

    @cached_property
    def base(self) -> Series:
        return Series(self.name, VIRTUAL_PRICE, self.times, self.base_index, self.extras)

    @property
    def priced(self) -> Mask:
        return self.has_price

    @property
    def readings(self) -> Mapping[str, Floats]:
        return self.unfilled

    @cached_property
    def rates(self) -> dict[Part, Floats]:
        """Each part's rate at each row; NaN where it is not known."""
        steps = np.diff(self.base.logs, prepend=np.nan) / np.diff(self.times, prepend=-1) * YEAR
        observed = self.has_price & np.append(False, self.has_price[:-1])
        own: dict[Part, Floats] = {part: self.quotes[part] for part in PARTS}
        return own | {"base": np.where(observed, steps, self.quotes["base"])}

    def with_base(self, values: Floats) -> Self:
        return replace(self, base_index=values, values=values * (self.values / self.base_index))

    def until(self, time: int) -> Self:
        cut = super().until(time)
        kept = slice(len(cut.times))
        return replace(
            cut,
            base_index=self.base_index[kept],
            has_price=self.has_price[kept],
            after_gap=self.after_gap[kept],
            quotes={key: each[kept] for key, each in self.quotes.items()},
            bad_quotes=[each for each in self.bad_quotes if each.start <= time],
            unfilled={key: each[kept] for key, each in self.unfilled.items()},
        )

    def outcomes(self, origins: Ints, horizon: int) -> tuple[Floats, Ints]:
        """Unknown too across any gap, and wherever a part begins or ceases to be known."""
        growth, known_at = super().outcomes(origins, horizon)
        first, last = (self._stretches[self.rows_at(each)] for each in (origins, known_at))
        return np.where(first == last, growth, np.nan), known_at

    def rows_at(self, times: Ints) -> Ints:
        return np.maximum(np.searchsorted(self.times, times, side="right") - 1, 0)

    def today(self, origins: Ints) -> dict[Part, Floats]:
        """Each part's newest quote or, for a virtual price, its rate over the last 24 hours."""
        rows = self.rows_at(origins)
        rates = {part: each[rows] for part, each in self.rates.items()}
        observed = self.has_price[rows] & ~np.isnan(rates["base"])
        last_day = self.base.growth(origins, DAY) * (YEAR / DAY)
        return rates | {"base": np.where(observed, last_day, rates["base"])}

    def daily_rates(self, part: Part, origins: Ints, count: int) -> Floats:
        """The part's mean rate on each of `count` days before each origin, oldest first.

        A day is NaN if all of it lies in a gap or before the first row, or the part was unknown.
        """
        rates = self.rates[part]
        spans = np.diff(self.times, prepend=self.times[0]) * ~(self.after_gap | np.isnan(rates))
        return _daily_means(rates, spans, self._float_times, _day_edges(origins, count))

    def known_days(self, values: Floats, origins: Ints, count: int) -> Floats:
        """The mean of `values` on each of the last `count` days that has any, oldest first.

        Gaps are closed up, and no row stands for more than a day. NaN where the days run out.
        """
        if np.isnan(values).all():  # As for most pools' staking yield. This only saves time.
            return np.full((len(origins), count), np.nan)
        spans = np.minimum(np.diff(self.times, prepend=self.times[0] - DAY), DAY)
        spans = np.append(0, spans * ~np.isnan(values))
        clock = spans.cumsum()
        start, end = clock[np.searchsorted(self.times, [origins - count * DAY, origins], "right")]
        edges = np.maximum(_day_edges(end, count), start[:, None])
        return _daily_means(np.append(0, values), spans, clock.astype(np.float64), edges)

    @cached_property
    def _stretches(self) -> Ints:
        """A number for each row, shared by the rows of an unbroken run with the same parts."""
        unknown = np.isnan([*self.rates.values()])
        return np.cumsum(self.after_gap | np.diff(unknown, prepend=unknown[:, :1]).any(axis=0))


def _day_edges(ends: Ints, count: int) -> Ints:
    return ends[:, None] - DAY * np.arange(count, -1, -1)


def _daily_means(values: Floats, spans: Ints, clock: Floats, edges: Ints) -> Floats:
    """Each value holds for its span, which ends at its time on the clock."""
    total, covered = (
        np.diff(np.interp(edges, clock, each.cumsum()), axis=1)
        for each in (np.nan_to_num(values) * spans, spans)
    )
    return ratio(total, covered)


def _index_rows(stored: Series) -> Ints:
    """Every virtual price, and the quotes that are neither just after one nor in a short gap."""
    priced = ~np.isnan(stored.values)
    if priced.all() or not priced.any():
        return np.arange(len(priced))
    prices = Series(stored.name, stored.target, stored.times[priced], stored.values[priced])
    bounds = np.concatenate([[-np.inf], prices.times, [np.inf]])
    after = np.searchsorted(prices.times, stored.times, side="right")
    recent = stored.times - bounds[after] <= _longest_step(prices, stored.times)
    # The two prices must stay neighbours, or a loss between them would be missed.
    bridged = bounds[after + 1] - bounds[after] <= LONGEST_BRIDGE
    return np.flatnonzero(priced | ~(recent | bridged))


def _longest_step(series: Series, times: Ints) -> Ints:
    return np.maximum(LONGEST_STEP, 2 * series.spacing_at(times)) if len(times) else times


def _index(steps: Floats) -> Floats:
    return np.exp(np.clip(steps.cumsum(), -LARGEST_LOG, LARGEST_LOG))

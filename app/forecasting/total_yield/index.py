"""A pool's total yield as a cumulative index, so that models forecast it as they do a price."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats, Ints, Mask, ratio
from app.forecasting.data.series import QUOTES, Series
from app.forecasting.targets import VIRTUAL_PRICE, Target
from app.times import DAY, WEEK, YEAR

Part = Literal["base", "staking", "rewards"]
PARTS: tuple[Part, ...] = get_args(Part)
QUOTE_NAMES = dict(zip((*PARTS, "crv", "next_crv"), QUOTES, strict=True))
LONGEST_STEP = 3 * DAY  # Or twice the usual spacing. Longer is a gap, and no quote holds longer.
LARGEST_LOG = 600  # Keeps the index finite, whatever is quoted.


def to_series(name: str, target: Target, frame: pd.DataFrame) -> Series:
    """The target's series, from stored observations. It has no rows if they lack the target."""
    return (YieldIndex if target.has_parts else Series).from_frame(name, target, frame)


@dataclass(frozen=True, eq=False, kw_only=True)
class YieldIndex(Series):
    """It starts at 1, and grows by the parts that are known. Rates are log growth in a year.

    A quote pays for the step that ends at its row. It pays across a gap too, so that look-backs
    have a number, but `outcomes` and `daily_rates` leave gaps out.
    """

    base_index: Floats
    has_price: Mask
    """The rows with a virtual price. Between two of them, its growth is the base yield."""
    after_gap: Mask
    quotes: Mapping[str, Floats]
    """By the keys of `QUOTE_NAMES`, the rate as it was known at each row, or NaN."""

    @classmethod
    def from_frame(cls, name: str, target: Target, frame: pd.DataFrame) -> Self:
        columns = {str(name): column.to_numpy() for name, column in frame.items()}
        stored = Series(name, target, columns.pop("time"), columns.pop("value"), columns)
        rows = _index_rows(stored)
        times, prices = stored.times[rows], stored.values[rows]
        spans = np.diff(times, prepend=times[:1]) / YEAR
        quotes = {key: _rate(stored, column, times) for key, column in QUOTE_NAMES.items()}

        observed = np.diff(np.log(prices), prepend=np.nan)
        base = np.nan_to_num(np.where(np.isnan(observed), quotes["base"] * spans, observed))
        others = np.nansum([quotes["staking"], quotes["rewards"]], axis=0) * spans
        if len(times) and times[-1] < stored.times[-1]:
            # Quotes since the newest price are known to its forecast, which is never a test row.
            for key, column in QUOTE_NAMES.items():
                quotes[key][-1] = _rate(stored, column, stored.times[-1:])[0]

        extras = {key: stored.last_known(each, times) for key, each in columns.items()}
        plain = Series(name, target, times, _index(base + others), extras)
        return cls(
            **vars(plain),
            base_index=_index(base),
            has_price=~np.isnan(prices),
            after_gap=np.diff(times, prepend=times[:1]) > _longest_step(plain, times),
            quotes=quotes,
        )

    @cached_property
    def base(self) -> Series:
        return Series(self.name, VIRTUAL_PRICE, self.times, self.base_index, self.extras)

    @property
    def priced(self) -> Mask:
        return self.has_price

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
        return _daily_means(rates, spans, self._float_times, origins, count)

    def known_days(self, values: Floats, origins: Ints, count: int) -> Floats:
        """The mean of `values` on the last `count` days that have any, oldest first.

        Gaps are closed up, and no row stands for more than a day. NaN where the days run out.
        """
        if np.isnan(values).all():  # As for most pools' staking yield. This only saves time.
            return np.full((len(origins), count), np.nan)
        spans = np.minimum(np.diff(self.times, prepend=self.times[0] - DAY), DAY)
        spans = np.append(0, spans * ~np.isnan(values))
        clock = spans.cumsum()
        ends = clock[self.rows_at(origins) + 1]
        return _daily_means(np.append(0, values), spans, clock.astype(np.float64), ends, count)

    @cached_property
    def _stretches(self) -> Ints:
        """A number for each row, shared by the rows of an unbroken run with the same parts."""
        unknown = np.isnan([*self.rates.values()])
        return np.cumsum(self.after_gap | np.diff(unknown, prepend=unknown[:, :1]).any(axis=0))


def _daily_means(values: Floats, spans: Ints, clock: Floats, ends: Ints, count: int) -> Floats:
    """Each value holds for its span, which ends at its time on the clock."""
    edges = ends[:, None] - DAY * np.arange(count, -1, -1)
    total, covered = (
        np.diff(np.interp(edges, clock, each.cumsum()), axis=1)
        for each in (np.nan_to_num(values) * spans, spans)
    )
    return ratio(total, covered)


def _index_rows(stored: Series) -> Ints:
    """Every virtual price, and the quotes that have no recent one."""
    priced = ~np.isnan(stored.values)
    newest_price = stored.last_known(np.where(priced, stored.times, np.nan), stored.times)
    return np.flatnonzero(priced | ~(stored.times - newest_price <= LONGEST_STEP))


def _rate(stored: Series, column: str, times: Ints) -> Floats:
    """The newest quote at each time as a log rate, unless it is too old."""
    if column not in stored.extras:
        return np.full(len(times), np.nan)
    quoted = stored.extras[column]
    quoted_at = stored.last_known(np.where(np.isnan(quoted), np.nan, stored.times), times)
    holds = times - quoted_at <= LONGEST_STEP
    if column == QUOTE_NAMES["next_crv"]:  # From Thursday, it would be about the current week.
        holds &= times // WEEK == quoted_at // WEEK
    rates = np.where(holds, stored.last_known(quoted, times), np.nan)
    return np.log1p(rates / 100) if "_apy_" in column else rates / 100


def _longest_step(series: Series, times: Ints) -> Ints:
    return np.maximum(LONGEST_STEP, 2 * series.spacing_at(times)) if len(times) else times


def _index(steps: Floats) -> Floats:
    return np.exp(np.clip(steps.cumsum(), -LARGEST_LOG, LARGEST_LOG))

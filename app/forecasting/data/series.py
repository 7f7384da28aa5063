"""A series of irregular observations, and the look-backs that count in time and not in rows.

Observations travel between layers as a DataFrame: `time` (int64 microseconds since 1970, UTC,
strictly rising), `value` (float64, positive), then any of `EXTRAS`, `QUOTES` and `POOL_PARAMETERS`,
up to `MAX_BALANCES` each of `<token>_balance` and `<token>_price`, and any `covariate(<name>)`, all
float64 with NaN for a blank. A pool's `value` is blank in a row with a quote and no virtual price.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats, Ints, Mask, ratio
from app.forecasting.targets import Target
from app.times import DAY, YEAR

EXTRAS = ("volume", "apy", "supply", "tvl")
QUOTES = ("base_apy_pct", "staking_apy_pct", "reward_apr_pct", "crv_apr_pct", "next_crv_apr_pct")
"""Yearly rates as a source quoted them. Staking is only what the base yield does not hold.

Rewards are unboosted, and include the CRV. `next_crv_apr_pct` is from next week's gauge weight.
"""
POOL_PARAMETERS = ("amplification", "fee", "admin_fee", "offpeg_fee_multiplier")
"""Fees are fractions: 0.0001 is one basis point."""
BALANCE_SUFFIX, PRICE_SUFFIX = "_balance", "_price"
MAX_BALANCES = 8
SPACING_STEPS = 15
HIGHEST_APY_PCT = 10_000  # No pool sustains such a rate for a year.
HIGHEST_RATE = np.log1p(HIGHEST_APY_PCT / 100)  # The same, as log growth in a year.


def grown(price: Floats | float, growth: Floats | float) -> Floats:
    """The price after this log growth; NaN if it is too large for a number."""
    with np.errstate(over="ignore"):
        after = price * np.exp(growth)
    return np.where(np.isinf(after), np.nan, after)


def percent(growth: Floats | float) -> Floats:
    """Log growth as a percentage change."""
    return 100 * np.expm1(growth)


def apy_pct(growth: Floats | float, span: int) -> Floats:
    """The yearly yield if this log growth repeated every `span`; NaN if that is not credible."""
    yearly = growth * (YEAR / span)
    return percent(np.where(yearly <= HIGHEST_RATE, yearly, np.nan))


def growth_of(apy: Floats, span: int) -> Floats:
    """The log growth over `span` at this APY in percent: the inverse of `apy_pct`."""
    return np.log1p(np.maximum(apy / 100, -1 + 1e-12)) * (span / YEAR)


def apy_parts_pct(parts: Floats, total: Floats | float, span: int) -> Floats:
    """Each part's share of the APY of the log growth `total`, so that the parts add up to it."""
    return np.where(
        total == 0, 100 * parts * (YEAR / span), ratio(parts * apy_pct(total, span), total)
    )


def usual_spacing(observed: Ints, times: Ints) -> Ints:
    """The median of the last few steps at or before each of `times`; a day if there is none."""
    newest = np.searchsorted(observed, times, side="right") - 1
    rows = np.maximum(newest[:, None] - np.arange(SPACING_STEPS, -1, -1), 0)
    steps = np.sort(np.diff(observed[rows], axis=1), axis=1)  # A missing step is 0.
    middle = SPACING_STEPS - 1 - np.clip(newest, 0, SPACING_STEPS) // 2
    return np.where(newest > 0, steps[np.arange(len(times)), middle], DAY)


def priced_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the rows that hold only quotes."""
    return frame[frame["value"].notna()] if frame["value"].hasnans else frame


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    target: Target
    times: Ints
    values: Floats
    extras: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def from_frame(cls, name: str, target: Target, frame: pd.DataFrame) -> Self:
        columns = {str(name): column.to_numpy() for name, column in priced_rows(frame).items()}
        return cls(name, target, columns.pop("time"), columns.pop("value"), columns)

    @cached_property
    def logs(self) -> Floats:
        return np.log(self.values)

    @property
    def spacing(self) -> int:
        """The usual time between observations, as it is now."""
        return int(self.spacing_at(self.times[-1:])[0])

    @cached_property
    def balances(self) -> Floats:
        """One row per token."""
        columns = [each for name, each in self.extras.items() if name.endswith(BALANCE_SUFFIX)]
        return np.array(columns).reshape(len(columns), len(self.times))

    @cached_property
    def _float_times(self) -> Floats:
        return self.times.astype(np.float64)  # Exact: microseconds fit in 53 bits until 2255.

    @property
    def base(self) -> "Series":
        """The part in which losses and jumps are looked for: for a price, all of it."""
        return self

    @property
    def priced(self) -> Mask:
        """The rows at which `base` was observed as a price, and not built from quoted rates."""
        return np.ones(len(self.times), dtype=bool)

    @property
    def readings(self) -> Mapping[str, Floats]:
        """The optional columns as they were observed, with no blank filled in."""
        return self.extras

    def with_base(self, values: Floats) -> Self:
        return replace(self, values=values)

    def extra(self, name: str) -> Floats:
        """An optional column, blank if the series lacks it."""
        return self.extras.get(name, np.full(len(self.times), np.nan))

    def until(self, time: int) -> Self:
        """The series as it was at `time`."""
        end = np.searchsorted(self.times, time, side="right")
        extras = {name: column[:end] for name, column in self.extras.items()}
        return replace(self, times=self.times[:end], values=self.values[:end], extras=extras)

    def spacing_at(self, times: Ints) -> Ints:
        return usual_spacing(self.times, times)

    def log_at(self, times: Ints) -> Floats:
        """The interpolated log price; NaN before the first observation.

        An origin is an observation, so any earlier instant interpolates between known rows.
        """
        return np.interp(times, self._float_times, self.logs, left=np.nan)

    def growth(self, ends: Ints, span: int) -> Floats:
        """Log growth over the `span` before each of `ends`."""
        return self.log_at(ends) - self.log_at(ends - span)

    def trailing_growth(self, ends: Ints, span: int) -> Floats:
        """As `growth`, but a history shorter than the span is scaled up to it."""
        covered = np.minimum(ends - self.times[0], span)
        return (self.log_at(ends) - self.log_at(ends - covered)) * ratio(span, covered)

    def past_growth(self, origins: Ints, span: int | Ints, count: int) -> Floats:
        """Growth over each of the `count` spans before each origin, oldest first."""
        edges = origins[:, None] - span * np.arange(count, -1, -1)
        return np.diff(self.log_at(edges), axis=1)

    def outcomes(self, origins: Ints, horizon: int) -> tuple[Floats, Ints]:
        """Log growth over the horizon after each origin, and when it became known.

        It is NaN past the last observation, and inside a gap too long to interpolate across.
        """
        targets = origins + horizon
        after = np.minimum(np.searchsorted(self.times, targets), len(self.times) - 1)
        known_at = self.times[after]
        bridged = known_at - self.times[after - 1] <= np.maximum(
            horizon, 2 * self.spacing_at(known_at)
        )
        known = (known_at == targets) | ((known_at > targets) & bridged)
        return np.where(known, self.growth(targets, horizon), np.nan), known_at

    def last_known(self, column: Floats, times: Ints) -> Floats:
        """The newest non-blank entry of `column` at or before each of `times`, else NaN."""
        rows = np.searchsorted(self.times, times, side="right") - 1
        if np.isnan(column[rows]).any():  # Only then is the whole column read.
            known = np.append(-1, np.flatnonzero(~np.isnan(column)))
            rows = known[np.searchsorted(known, rows, side="right") - 1]
        return np.where(rows >= 0, column[rows], np.nan)

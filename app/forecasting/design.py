"""One series laid out as one row per origin, and split into folds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from app.errors import Invalid
from app.forecasting.features.scale_free import trailing_scale
from app.forecasting.protocols.base import Protocol
from app.forecasting.series import DAY, HOUR, Floats, Ints, Series

MIN_ORIGINS = 30
MIN_TRAINING_ROWS = 10
VALIDATION_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions in a design. The targets of `train` are all known at the first test origin."""

    number: int
    train: Ints
    early: Ints
    """The part of `train` that is known at the first validation origin."""
    validation: Ints
    test: Ints
    start: int
    """The first test origin."""
    price_range: tuple[float, float]
    """The lowest and highest price before the first fold's test."""


@dataclass(frozen=True, eq=False)
class Design:
    series: Series
    protocol: Protocol
    horizon: int
    origins: Ints

    @classmethod
    def of(cls, series: Series, protocol: Protocol, horizon: int) -> Self:
        """A row for the first observation in each hour."""
        _, firsts = np.unique(series.times // HOUR, return_index=True)
        return cls(series, protocol, horizon, series.times[firsts])

    @classmethod
    def at_newest(cls, series: Series, protocol: Protocol, horizon: int) -> Self:
        """A last row for the newest observation, after those that its window reads."""
        whole = cls.of(series, protocol, horizon)
        newest = series.times[-1:]
        return cls(
            series, protocol, horizon, np.union1d(whole.origins[whole.steps(newest)], newest)
        )

    def steps(self, origins: Ints) -> Ints:
        """For each origin, the rows nearest to evenly spaced earlier times, ending at its own."""
        step = max(self.series.spacing, HOUR)
        back = np.arange((self.protocol.window or 1) - 1, -1, -1) * step
        latest = origins[:, None] - np.maximum(back - step // 2, 0)
        return np.maximum(np.searchsorted(self.origins, latest, side="right") - 1, 0)

    @cached_property
    def columns(self) -> dict[str, Floats]:
        return self.protocol.features(self.series, self.origins, self.horizon)

    @cached_property
    def last(self) -> Floats:
        return self.series.values[np.searchsorted(self.series.times, self.origins)]

    @cached_property
    def scale(self) -> Floats:
        return trailing_scale(self.series, self.origins, self.horizon)

    @cached_property
    def outcomes(self) -> tuple[Floats, Ints]:
        return self.series.outcomes(self.origins, self.horizon)

    @property
    def growth(self) -> Floats:
        """Log growth from each origin to its target time; NaN where that is unknown."""
        return self.outcomes[0]

    @property
    def known_at(self) -> Ints:
        return self.outcomes[1]

    @cached_property
    def usable(self) -> Ints:
        """The rows with enough history behind them and a known target."""
        warm = self.origins >= self.series.times[0] + self.protocol.warm_up
        return np.flatnonzero(warm & ~np.isnan(self.growth))

    def known_by(self, time: int) -> Ints:
        return self.usable[self.known_at[self.usable] <= time]

    def fold(self, number: int, folds: int) -> Fold:
        """Fold `number` of `folds`, from 0. Its test rows are none if a gap covers them all."""
        usable, origins = self.usable, self.origins
        if len(usable) < MIN_ORIGINS:
            raise self._too_short(f"{MIN_ORIGINS} observations", len(usable))
        # A pool accrues between readings, so a day's target may be interpolated. A coin's may not.
        shortest = 0.9 * self.series.spacing
        if self.horizon < (min(shortest, DAY) if self.series.kind == "pool" else shortest):
            raise Invalid(
                f"{self.series.name} was skipped: its observations are "
                f"{self.series.spacing / HOUR:.0f} hours apart, too far to test a horizon of "
                f"{self.horizon // HOUR} hours. Choose a longer horizon."
            )
        starts = [*self.protocol.split(origins[usable], self.horizon, folds), len(usable)]
        first, start = (int(origins[usable[starts[each]]]) for each in (0, number))
        if (known := len(self.known_by(first))) < MIN_TRAINING_ROWS:
            raise self._too_short(f"{MIN_TRAINING_ROWS} observations before its test period", known)
        train = self.known_by(start)
        validation = train[int((1 - VALIDATION_SHARE) * len(train)) :]
        early = self.known_by(origins[validation[0]])
        if len(early) < MIN_TRAINING_ROWS:
            early, validation = train, train[:0]
        test = usable[starts[number] : starts[number + 1]]
        prices = self.series.values[self.series.times <= first]
        return Fold(number, train, early, validation, test, start, (prices.min(), prices.max()))

    def _too_short(self, needed: str, found: int) -> Invalid:
        return Invalid(
            f"{self.series.name} has too little history and was skipped: {self.protocol.name} "
            f"needs at least {needed} (one an hour at most), each with "
            f"{self.protocol.warm_up // DAY} days behind it and {self.horizon // HOUR} hours after "
            f"it, and found {found}. Add more history."
        )

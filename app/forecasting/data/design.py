"""One series laid out as one row per origin, and split into folds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from app.errors import Invalid
from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.series import Kind, Series
from app.forecasting.events.history import History
from app.forecasting.features.standard import trailing_scale
from app.forecasting.protocols.base import Protocol
from app.times import DAY, HOUR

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
    history: History
    protocol: Protocol
    horizon: int
    origins: Ints

    @classmethod
    def of(cls, series: Series, protocol: Protocol, horizon: int) -> Self:
        history = History.of(series) if protocol.mends else History(series)
        return cls.hourly(history, protocol, horizon)

    @classmethod
    def hourly(cls, history: History, protocol: Protocol, horizon: int) -> Self:
        """A row for the first observation in each hour."""
        times = history.series.times
        return cls(history, protocol, horizon, times[np.diff(times // HOUR, prepend=-np.inf) > 0])

    @classmethod
    def at_newest(cls, series: Series, protocol: Protocol, horizon: int) -> Self:
        """A last row for the newest observation, after those that its window reads."""
        whole, newest = cls.of(series, protocol, horizon), series.times[-1:]
        return replace(whole, origins=np.union1d(whole.origins[whole.steps(newest)], newest))

    @property
    def series(self) -> Series:
        """The readings as they are stored. Models see them through `look_back`."""
        return self.history.series

    def until(self, row: int) -> Self:
        """The design as it was at one row's origin."""
        kept = slice(row + 1)
        cut = replace(
            self, history=self.history.until(self.origins[row]), origins=self.origins[kept]
        )
        # These depend on past rows only, so they need not be computed again.
        vars(cut)["scale"] = self.scale[kept]
        if "columns" in vars(self):
            vars(cut)["columns"] = {name: column[kept] for name, column in self.columns.items()}
        return cut

    def look_back(self, function: Callable[[Series, Ints], Floats], origins: Ints) -> Floats:
        """`function(series, origins)`, with the series mended as it could be at each origin."""
        return np.concatenate([function(*each) for each in self._views(origins)])

    def steps(self, origins: Ints) -> Ints:
        """For each origin, the rows nearest to evenly spaced earlier times, ending at its own."""
        step = np.maximum(self.series.spacing_at(origins), HOUR)[:, None]
        back = np.arange((self.protocol.window or 1) - 1, -1, -1) * step
        latest = origins[:, None] - np.maximum(back - step // 2, 0)
        return np.maximum(np.searchsorted(self.origins, latest, side="right") - 1, 0)

    @cached_property
    def columns(self) -> dict[str, Floats]:
        parts = [self.protocol.features(*each, self.horizon) for each in self._views(self.origins)]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    @cached_property
    def last(self) -> Floats:
        return self.series.values[np.searchsorted(self.series.times, self.origins)]

    @cached_property
    def scale(self) -> Floats:
        return self.look_back(partial(trailing_scale, horizon=self.horizon), self.origins)

    @cached_property
    def outcomes(self) -> tuple[Floats, Ints]:
        """Each is mended as it could be when it became known, and is never revised."""
        growth, known_at = self.series.outcomes(self.origins, self.horizon)
        for known, rows in self.history.as_known(known_at) if self.history.moves else ():
            mended = known.mended.growth(self.origins[rows] + self.horizon, self.horizon)
            growth[rows] = np.where(np.isnan(growth[rows]), np.nan, mended)
        return growth, known_at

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
        starts = [*self.protocol.split(origins[usable], self.horizon, folds), len(usable)]
        tested = origins[usable[starts[0] :]]
        spacing = int(np.median(self.series.spacing_at(tested)))
        if problem := too_sparse(self.series.name, self.series.kind, spacing, self.horizon):
            raise problem
        if self.history.misread(tested, self.horizon).all():
            raise self._too_short("one sound reading in its test period", 0)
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

    def _views(self, origins: Ints) -> Iterator[tuple[Series, Ints]]:
        return ((known.mended, origins[rows]) for known, rows in self.history.as_known(origins))

    def _too_short(self, needed: str, found: int) -> Invalid:
        return Invalid(
            f"{self.series.name} has too little history and was skipped: {self.protocol.name} "
            f"needs at least {needed} (one an hour at most), each with "
            f"{self.protocol.warm_up // DAY} days behind it and {self.horizon // HOUR} hours after "
            f"it, and found {found}. Add more history."
        )


def too_sparse(name: str, kind: Kind, spacing: int, horizon: int) -> Invalid | None:
    """A pool accrues between readings, so a day's target may be interpolated. A coin's may not."""
    shortest = 0.9 * spacing
    if horizon >= (min(shortest, DAY) if kind == "pool" else shortest):
        return None
    return Invalid(
        f"{name} was skipped: its observations are {spacing / HOUR:.0f} hours apart, too far "
        f"for a horizon of {horizon // HOUR} hours. Choose a longer horizon."
    )

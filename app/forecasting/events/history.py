"""A series without its losses, jumps and bad readings, as known at any past moment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from app.forecasting.arrays import Ints, Mask
from app.forecasting.data.series import Series
from app.forecasting.events.losses_and_jumps import Move, MoveKind, find_moves


@dataclass(frozen=True, eq=False)
class History:
    series: Series
    """The observations as they are stored."""
    moves: Sequence[Move] = ()
    """Including those that later rows withdrew."""

    @classmethod
    def of(cls, series: Series) -> Self:
        """A market price has no moves to take out: every change in it is real."""
        priced = series.priced
        moves = find_moves(series.base) if series.target.is_yield and priced.any() else []
        return cls(series, [each for each in moves if priced[each.end]])

    @property
    def of_base(self) -> Self:
        return self if self.series.base is self.series else replace(self, series=self.series.base)

    @cached_property
    def current_moves(self) -> list[Move]:
        """The moves as they are known at the newest row."""
        return [each for each in self.moves if each.found <= self._newest < each.withdrawn]

    @cached_property
    def cleaned(self) -> Series:
        """The price if there had been only yield."""
        return self._without([m for m in self.current_moves if m.cleaned_from <= self._newest])

    @cached_property
    def real(self) -> Series:
        """The price that holders had: with losses and jumps, but no bad readings."""
        return self._without(self.moves_of("bad_reading"))

    def moves_of(self, kind: MoveKind) -> list[Move]:
        return [each for each in self.current_moves if each.kind == kind]

    def until(self, time: int) -> Self:
        return replace(self, series=self.series.until(time))

    def as_known(self, times: Ints) -> Iterator[tuple[Self, slice]]:
        """Stretches of the rising `times`, each with a history that is right for all of it."""
        start = 0
        for revised in self._revisions:
            if (end := int(np.searchsorted(times, revised))) > start:
                yield self.until(revised - 1), slice(start, end)
                start = end
        if start < len(times) or not start:
            yield self, slice(start, None)

    def misread(self, origins: Ints, horizon: int) -> Mask:
        """Whether each origin's price, or its target's, comes from a bad reading."""
        rows = [row for each in self.moves_of("bad_reading") for row in (each.start, each.end)]
        bounds, times = self.series.times[rows], np.stack([origins, origins + horizon])
        within = (np.searchsorted(bounds, times) % 2 == 1) & ~np.isin(times, bounds)
        return within[0] | within[1]

    def noisy(self, times: Ints) -> Mask:
        """Whether the price was known to be noise at each time."""
        rows = np.searchsorted(self.series.times, times, side="right") - 1
        spells = [each for each in self.moves if each.kind == "noise"]
        bounds = [row for each in spells for row in (each.found, each.calm)]
        return np.searchsorted(bounds, rows, side="right") % 2 == 1

    @property
    def _newest(self) -> int:
        return len(self.series.times) - 1

    @cached_property
    def _revisions(self) -> list[int]:
        """The times at which the cleaned price changed for earlier rows."""
        rows = {each.withdrawn for each in self.moves}
        rows |= {each.cleaned_from for each in self.moves if each.cleaned_from > each.start + 1}
        return self.series.times[sorted(row for row in rows if row <= self._newest)].tolist()

    def _without(self, moves: Sequence[Move]) -> Series:
        if not moves:
            return self.series
        base = self.series.base
        steps, values = np.diff(base.logs), base.values.copy()
        for each in moves:
            each.spread(steps, base)
        # Rebuilt from its steps, so that a flat price stays exactly flat.
        first = min(each.start for each in moves)
        values[first + 1 :] = values[first] * np.exp(steps[first:].cumsum())
        return self.series.with_base(values)

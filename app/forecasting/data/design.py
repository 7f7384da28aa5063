"""The design matrix: one series laid out as one row for each origin."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from app.forecasting.arrays import Floats, Ints, Mask
from app.forecasting.data.series import Series
from app.forecasting.events.history import History
from app.forecasting.features.covariates import covariate_features
from app.forecasting.features.scale import trailing_scale
from app.forecasting.spec import Spec
from app.forecasting.total_yield.rule import YieldRule, total
from app.times import HOUR


@dataclass(frozen=True, eq=False)
class Design:
    history: History
    spec: Spec
    origins: Ints

    @classmethod
    def of(cls, series: Series, spec: Spec) -> Self:
        """A row for the first observation in each hour."""
        history = History.of(series) if spec.protocol.cleans else History(series)
        return cls(history, spec, series.times[np.diff(series.times // HOUR, prepend=-np.inf) > 0])

    @property
    def series(self) -> Series:
        """The observations as they are stored. Models see them through `look_back`."""
        return self.history.series

    @property
    def horizon(self) -> int:
        return self.spec.horizon

    def at(self, origins: Ints) -> Self:
        return replace(self, origins=origins)

    def at_newest(self) -> tuple[Self, Ints]:
        """A design of the newest observation and the rows that it looks back on, and its row."""
        newest = self.series.times[-1:]
        origins = np.union1d(self.origins[self.steps(newest)], newest)
        return self.at(origins), np.array([len(origins) - 1])

    def until(self, row: int) -> Self:
        """The design as it was at one row's origin."""
        kept = slice(row + 1)
        cut = type(self)(self.history.until(self.origins[row]), self.spec, self.origins[kept])
        # These depend on past rows only, so they need not be computed again.
        vars(cut)["scale"] = self.scale[kept]
        if "columns" in vars(self):
            vars(cut)["columns"] = {name: column[kept] for name, column in self.columns.items()}
        return cut

    def look_back(self, function: Callable[[Series, Ints], Floats], origins: Ints) -> Floats:
        """`function(series, origins)`, with the series cleaned as it could be at each origin."""
        return np.concatenate([function(*each) for each in self._cleaned_views(origins)])

    def steps(self, origins: Ints) -> Ints:
        """For each origin, the rows nearest to evenly spaced earlier times, ending at its own."""
        step = np.maximum(self.series.spacing_at(origins), HOUR)[:, None]
        back = np.arange(self.spec.look_back - 1, -1, -1) * step
        latest = origins[:, None] - np.maximum(back - step // 2, 0)
        return np.maximum(np.searchsorted(self.origins, latest, side="right") - 1, 0)

    @cached_property
    def columns(self) -> dict[str, Floats]:
        features = self.spec.protocol.features
        parts = [features(*each, self.horizon) for each in self._cleaned_views(self.origins)]
        own = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return own | covariate_features(self.series, self.origins, self.spec)

    @cached_property
    def prices(self) -> Floats:
        return self.series.values[np.searchsorted(self.series.times, self.origins)]

    @cached_property
    def scale(self) -> Floats:
        return self.look_back(partial(trailing_scale, horizon=self.horizon), self.origins)

    @cached_property
    def previous(self) -> Floats:
        """Log growth over the horizon before each origin."""
        return self.look_back(partial(Series.trailing_growth, span=self.horizon), self.origins)

    @cached_property
    def yield_columns(self) -> dict[str, Floats | Mask]:
        """For total yield, the columns of `Predictions` that are the same for every model."""
        if not self.spec.target.has_parts:
            return {}
        rules = [YieldRule.of(*each, self.horizon) for each in self._cleaned_views(self.origins)]
        return {
            "today": np.concatenate([total(each.today) for each in rules]),
            "spread": np.concatenate([each.spread for each in rules]),
            "may_lose": np.concatenate([each.may_lose for each in rules]),
        }

    @cached_property
    def outcomes(self) -> tuple[Floats, Ints]:
        """Each target's growth and when it became known. It is cleaned as of that time."""
        growth, known_at = self.series.outcomes(self.origins, self.horizon)
        for known, rows in self.history.as_known(known_at) if self.history.moves else ():
            cleaned = known.cleaned.growth(self.origins[rows] + self.horizon, self.horizon)
            growth[rows] = np.where(np.isnan(growth[rows]), np.nan, cleaned)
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
        warm = self.origins >= self.series.times[0] + self.spec.warm_up
        return np.flatnonzero(warm & ~np.isnan(self.growth))

    def known_by(self, time: int) -> Ints:
        return self.usable[self.known_at[self.usable] <= time]

    def _cleaned_views(self, origins: Ints) -> Iterator[tuple[Series, Ints]]:
        return ((known.cleaned, origins[rows]) for known, rows in self.history.as_known(origins))

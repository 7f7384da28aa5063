"""What a model sees: scaled rows from one series or from several."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.errors import Leak
from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.design import Design
from app.forecasting.data.series import Series
from app.forecasting.features.families import Family, family_of
from app.forecasting.spec import Spec

Part = tuple[Design, Ints]
"""A design, and the positions of some of its rows."""
MAX_LOG_GROWTH = 20.0  # Keeps any forecast price finite and above zero.
_SCALINGS: dict[str, Callable[[Floats], tuple[float, float]]] = {
    "z-score": lambda values: (float(values.mean()), float(values.std())),
    "min-max": lambda values: (float(values.min()), float(np.ptp(values))),
}


@dataclass(frozen=True, eq=False)
class Scaler:
    """Centres and spreads for the features and the target, from training rows alone."""

    names: tuple[str, ...]
    centres: Floats
    spreads: Floats
    target_centre: float = 0.0
    target_spread: float = 1.0

    @classmethod
    def unfitted(cls) -> Self:
        """For models that read the series and no features."""
        return cls((), np.empty(0), np.empty(0))

    @classmethod
    def fit(cls, parts: Sequence[Part], leave_out: Container[Family] = ()) -> Self:
        design = parts[0][0]
        measure = _SCALINGS[design.spec.protocol.scaling]
        fitted = {}
        for name in (each for each in design.columns if family_of(each) not in leave_out):
            column = np.concatenate([each.columns[name][at] for each, at in parts])
            known = column[np.isfinite(column)]
            if len(known) and np.ptp(known) > 0:  # A blank or constant column is left out.
                fitted[name] = measure(known)
        centres, spreads = np.array(list(fitted.values())).reshape(-1, 2).T
        centre, spread = measure(Rows(parts, cls.unfitted()).target)
        return cls(tuple(fitted), centres, spreads, centre, spread or 1.0)

    def features(self, design: Design, at: Ints) -> Floats:
        table = np.array([design.columns[name][at] for name in self.names]).reshape(-1, len(at)).T
        scaled = np.nan_to_num((table - self.centres) / self.spreads, posinf=0, neginf=0)
        limit = design.spec.protocol.feature_limit
        return np.ascontiguousarray(np.clip(scaled, -limit, limit))


@dataclass(frozen=True, eq=False)
class Rows:
    """At least one row, oldest first within each series. Everything is computed on first use."""

    parts: Sequence[Part]
    scaler: Scaler
    labelled: bool = True
    """False for rows to predict."""

    def __len__(self) -> int:
        return sum(len(at) for _, at in self.parts)

    @property
    def names(self) -> tuple[str, ...]:
        return self.scaler.names

    @property
    def spec(self) -> Spec:
        return self.parts[0][0].spec

    @property
    def horizon(self) -> int:
        return self.spec.horizon

    @cached_property
    def features(self) -> Floats:
        """(rows, features), always finite: a blank is 0."""
        return np.concatenate([self.scaler.features(design, at) for design, at in self.parts])

    @cached_property
    def windows(self) -> NDArray[np.float32]:
        """(rows, steps, channels): each row's features and those of the steps before it."""
        if self.spec.protocol.window is None:
            return self.features.astype(np.float32)[:, :, None]
        windows = []
        for design, at in self.parts:
            steps = design.steps(design.origins[at])
            needed, places = np.unique(steps, return_inverse=True)
            windows.append(self.scaler.features(design, needed).astype(np.float32)[places])
        return np.concatenate(windows)

    @cached_property
    def target(self) -> Floats:
        """What to learn. Only `fit` may read it."""
        if not self.labelled:
            raise Leak("The model is not ranked: it read `rows.target` in `predict`.")
        return self.from_growth(np.concatenate([design.growth[at] for design, at in self.parts]))

    @cached_property
    def scale(self) -> Floats:
        """The usual size of log growth over one horizon, at each origin."""
        return np.concatenate([design.scale[at] for design, at in self.parts])

    def feature_as_growth(self, name: str) -> Floats:
        """A feature that is encoded as the labels are. A blank is 0."""
        column = np.concatenate([design.columns[name][at] for design, at in self.parts])
        return self.spec.protocol.decode(np.nan_to_num(column), self._prices, self.scale)

    def newest(self) -> "Rows":
        design, at = self.parts[-1]
        return replace(self, parts=[(design, at[-1:])])

    def each_series(self, look_back: Callable[[Series, Ints], Floats]) -> Floats:
        """`look_back(series, origins)` for every row. It must read nothing after an origin."""
        return np.concatenate(
            [each.look_back(look_back, each.origins[at]) for each, at in self.parts]
        )

    def past(self, count: int) -> Floats:
        """(rows, count): the target's past values, a horizon apart, oldest first; NaN if none."""
        edges = self.horizon * np.arange(count, -1, -1)
        logs = self.each_series(lambda series, origins: series.log_at(origins[:, None] - edges))
        return self._encode(np.diff(logs, axis=1), np.exp(logs[:, :-1]), self.scale[:, None])

    def from_growth(self, growth: Floats) -> Floats:
        """Log growth over the horizon, in the target's units."""
        return self._encode(growth, self._prices, self.scale)

    def to_growth(self, predictions: Floats) -> Floats:
        scaler = self.scaler
        value = predictions.astype(np.float64) * scaler.target_spread + scaler.target_centre
        growth = self.spec.protocol.decode(value, self._prices, self.scale)
        return np.clip(growth, -MAX_LOG_GROWTH, MAX_LOG_GROWTH)

    @cached_property
    def _prices(self) -> Floats:
        return np.concatenate([design.prices[at] for design, at in self.parts])

    def _encode(self, growth: Floats, start: Floats, scale: Floats) -> Floats:
        value = self.spec.protocol.encode(growth, start, scale)
        return (value - self.scaler.target_centre) / self.scaler.target_spread

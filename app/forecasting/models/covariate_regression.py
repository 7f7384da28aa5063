"""A sparse, robust regression of growth on covariates, for boosting to start from.

Trees need many rows to trace a straight line, and cannot follow it beyond the values they saw.
"""

import json
import warnings
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
from sklearn.linear_model import HuberRegressor, OrthogonalMatchingPursuit

from app.forecasting.arrays import Floats
from app.forecasting.data.covariates import CovariateFit
from app.forecasting.data.rows import Rows
from app.forecasting.features.covariates import PREFIX

MAX_TERMS = 4
MARGIN = 0.2  # Of the labels' range.
# Growth goes through asinh, which is a line below its unit and a logarithm above it.
_UNITS = {"linear": 10.0, "linear_fast": 10.0, "log": 0.1}


def has_covariates(rows: Rows) -> bool:
    """False too under a paper's protocol, whose recipe is followed as it is."""
    return bool(rows.spec.protocol.offset and _covariate_columns(rows))


@dataclass(frozen=True)
class Regression:
    unit: float
    intercept: float = 0.0
    level: float = 0.0
    """The coefficient of the protocol's own forecast."""
    coefficients: tuple[float, ...] = ()
    """One for each feature. All but a few covariates' are 0."""
    limits: tuple[float, float] = (-np.inf, np.inf)
    """A little beyond the labels that it learnt from, so that a wild value gives no wild growth."""

    @classmethod
    def fit(cls, rows: Rows, how: CovariateFit | None) -> Self | None:
        """None if that way of fitting has no regression, or the rows allow none."""
        if how not in _UNITS or not has_covariates(rows):
            return None
        growth, columns = rows.to_growth(rows.target), np.array(_covariate_columns(rows))
        blank = cls(_UNITS[how] * (float(np.abs(growth).mean()) or 1))
        labels, level = np.arcsinh(growth / blank.unit), blank._level(rows)
        size = labels.std() or 1  # The solvers' tolerances are absolute.
        candidates = np.column_stack([level / (level.std() or 1), rows.features[:, columns]])
        with warnings.catch_warnings(action="ignore"):  # Features may repeat one another.
            pursuit = OrthogonalMatchingPursuit(n_nonzero_coefs=min(MAX_TERMS, len(columns)))
            columns = columns[pursuit.fit(candidates, labels / size).coef_[1:] != 0]
            terms = np.column_stack([level / size, rows.features[:, columns]])
            fitted = HuberRegressor().fit(terms, labels / size)
        coefficients = np.zeros(len(rows.names))
        coefficients[columns] = size * fitted.coef_[1:]
        margin = MARGIN * np.ptp(labels)
        return replace(
            blank,
            intercept=size * fitted.intercept_,
            level=fitted.coef_[0],
            coefficients=tuple(coefficients),
            limits=(labels.min() - margin, labels.max() + margin),
        )

    def growth(self, rows: Rows) -> Floats:
        return self._to_growth(self._linear(rows))

    def effects(self, rows: Rows) -> Floats:
        """(features, rows): the growth that each feature adds by not being at its mean."""
        without = self._linear(rows) - (rows.features * self.coefficients).T
        return self.growth(rows) - self._to_growth(without)

    def save(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def load(cls, data: bytes) -> Self:
        return cls(**json.loads(data))

    def _to_growth(self, linear: Floats) -> Floats:
        return self.unit * np.sinh(np.clip(linear, *self.limits))

    def _linear(self, rows: Rows) -> Floats:
        return self.intercept + self.level * self._level(rows) + rows.features @ self.coefficients

    def _level(self, rows: Rows) -> Floats:
        offset = rows.spec.protocol.offset
        assert offset
        return np.arcsinh(rows.feature_as_growth(offset.forecast) / self.unit)


def _covariate_columns(rows: Rows) -> list[int]:
    return [at for at, name in enumerate(rows.names) if name.startswith(PREFIX)]

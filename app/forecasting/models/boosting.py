"""Gradient-boosted trees. If the protocol has an offset, they learn its errors."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, get_args

import numpy as np
import xgboost

from app.forecasting.arrays import Floats
from app.forecasting.data.covariates import CovariateFit
from app.forecasting.data.rows import Part, Rows
from app.forecasting.models.base import Files, Model, ModelSettings
from app.forecasting.models.covariate_regression import Regression, has_covariates

WEIGHTS_FILE, REGRESSION_FILE = "booster.ubj", "regression.json"
PARAMETERS = {
    "objective": "reg:absoluteerror",
    "max_depth": 3,
    "min_child_weight": 30,
    "subsample": 0.7,
    "colsample_bytree": 0.5,
    "max_bin": 32,
}
FAST = {"min_child_weight": 5, "colsample_bytree": 1}
FAST_RATE = 5  # Times the usual learning rate.
LEAST_GAIN = 0.15  # Of the plain trees' validation error. Less is often chance.


@dataclass(kw_only=True)
class XGBoost(Model):
    trees: int = 50
    learning_rates: list[float] = field(default_factory=lambda: [0.03])
    """Validation picks one."""
    patience: int = 0
    """Trees without a gain on validation rows before training stops. At 0 it never does."""
    parameters: dict[str, Any] = field(default_factory=PARAMETERS.copy)
    covariate_fit: CovariateFit | None = None
    """How to learn from covariates. By default validation picks it."""

    stops_early: ClassVar[bool] = True
    covariate_fits: ClassVar[tuple[CovariateFit, ...]] = get_args(CovariateFit)

    def fit(self, rows: Rows, validation: Rows | None = None) -> None:
        self._fit = self.covariate_fit or self._best_covariate_fit(rows, validation)
        self._regression = Regression.fit(rows, self._fit)
        if not self.patience and len(self.learning_rates) == 1:
            validation = None
        train = _labelled(rows, start := self._start(rows))
        fixed = {"seed": self.seed, "nthread": 1} | ({"base_score": 0} if start else {})
        stopping: dict[str, Any] = {}
        if validation:
            stopping = {
                "evals": [(_labelled(validation, self._start(validation)), "validation")],
                "early_stopping_rounds": self.patience or self.trees,
            }
        boosters = {
            rate: xgboost.train(
                self._parameters(rate) | fixed, train, self.trees, verbose_eval=False, **stopping
            )
            for rate in self.learning_rates[: None if validation else 1]
        }
        self._rate = min(boosters, key=lambda rate: boosters[rate].best_score if validation else 0)
        best = boosters[self._rate]
        self._booster = best[: best.best_iteration + 1] if validation else best

    def predict(self, rows: Rows) -> Floats:
        return _to_target(rows, self._start(rows), self._booster.inplace_predict(rows.features))

    def drivers(self, rows: Rows) -> Floats:
        table = xgboost.DMatrix(rows.features, nthread=1)
        shares = self._booster.predict(table, pred_contribs=True).astype(np.float64)
        if not (start := self._start(rows)):
            return shares[:, :-1]
        total = shares.sum(axis=1)
        without = start.growth + start.spread * np.sinh(total - shares[:, :-1].T)
        # The trees' starting point is credited to the features that hold it.
        effects = self._regression.effects(rows) if self._regression else np.zeros_like(without)
        level = np.outer(np.array(rows.names) == start.feature, start.growth - effects.sum(axis=0))
        return (_to_target(rows, start, total) - rows.from_growth(without - level - effects)).T

    def chosen(self) -> ModelSettings:
        chosen = {"trees": self._booster.num_boosted_rounds(), "learning_rates": [self._rate]}
        return chosen | ({"covariate_fit": self._fit} if self._fit else {})

    def save(self) -> Files:
        files = {WEIGHTS_FILE: bytes(self._booster.save_raw("ubj"))}
        return files | ({REGRESSION_FILE: self._regression.save()} if self._regression else {})

    def load(self, files: Files) -> None:
        self._booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(files[WEIGHTS_FILE]))
        saved = files.get(REGRESSION_FILE)
        self._regression = Regression.load(saved) if saved else None

    def _best_covariate_fit(self, rows: Rows, validation: Rows | None) -> CovariateFit | None:
        if not (validation and has_covariates(rows)):
            return None
        errors = {}
        for each in self.covariate_fits:
            (trial := replace(self, covariate_fit=each)).fit(rows, validation)
            errors[each] = np.abs(trial.predict(validation) - validation.target).mean()
        errors["plain"] *= 1 - LEAST_GAIN
        return min(errors, key=errors.__getitem__)

    def _parameters(self, rate: float) -> dict[str, Any]:
        if self._fit in ("fast", "linear_fast"):
            usual = type(self)().parameters  # What the caller has set stays as it is.
            fast = {key: FAST[key] for key in FAST if self.parameters.get(key) == usual[key]}
            return self.parameters | fast | {"eta": min(FAST_RATE * rate, 1)}
        return self.parameters | {"eta": rate}

    def _start(self, rows: Rows) -> "_Start | None":
        if not (offset := rows.spec.protocol.offset):
            return None
        start = _Start(offset.forecast, *map(rows.feature_as_growth, offset))
        return start._replace(growth=self._regression.growth(rows)) if self._regression else start


@dataclass(kw_only=True)
class GlobalXGBoost(XGBoost):
    trees: int = 80
    learning_rates: list[float] = field(default_factory=lambda: [0.04])
    parameters: dict[str, Any] = field(
        default_factory=lambda: PARAMETERS | {"min_child_weight": 60}
    )

    # A regression is in one series' own units, so series cannot share it.
    covariate_fits: ClassVar[tuple[CovariateFit, ...]] = ("plain", "fast")


class _Start(NamedTuple):
    """The protocol's offset, or the regression on covariates in its place, as log growth."""

    feature: str
    growth: Floats
    spread: Floats


def _labelled(rows: Rows, start: _Start | None) -> xgboost.DMatrix:
    if not start:
        return xgboost.DMatrix(rows.features, rows.target, nthread=1)
    errors = rows.to_growth(rows.target) - start.growth
    labels = np.arcsinh(errors / np.where(start.spread > 0, start.spread, np.inf))
    spreads = np.split(start.spread, np.cumsum([len(at) for _, at in rows.parts])[:-1])
    weights = np.concatenate([*map(_weights, rows.parts, spreads)])
    return xgboost.DMatrix(rows.features, labels, weight=weights / weights.mean(), nthread=1)


def _weights(part: Part, spreads: Floats) -> Floats:
    """Sample weights, in proportion to the time that a row covers and to its usual error."""
    design, at = part
    # So that a densely sampled series does not dominate the others.
    shares = np.minimum(np.diff(design.origins[at], prepend=-np.inf) / design.horizon, 1)
    if not spreads.any():
        return shares
    sizes = np.minimum(spreads, 3 * np.median(spreads[spreads > 0]))
    return shares * sizes / sizes.mean()


def _to_target(rows: Rows, start: _Start | None, outputs: Floats) -> Floats:
    if start:
        return rows.from_growth(start.growth + start.spread * np.sinh(outputs))
    return outputs

"""ARIMA on the target's own past, in steps one horizon apart so that they do not overlap."""

import json
import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_discrete_lyapunov, solve_toeplitz

from app.forecasting.arrays import Floats
from app.forecasting.data.rows import Rows
from app.forecasting.models.base import Files, Model, ModelSettings

WEIGHTS_FILE = "coefficients.json"
MEMORY = 90
"""How many past steps a prediction reads."""
STEPS_PER_COEFFICIENT = 3


@dataclass(kw_only=True)
class Arima(Model):
    p: int = 1
    d: int = 1
    q: int = 1
    max_steps: int = 3_000
    """Learn from only this many of the newest steps."""

    def fit(self, rows: Rows, validation: Rows | None = None) -> None:
        past = rows.newest().past(self.max_steps)[0]
        steps = np.diff(past[~np.isnan(past)], self.d)
        if len(steps) < STEPS_PER_COEFFICIENT * (self.p + self.q + 1) or np.ptp(steps) == 0:
            # Too little to estimate any term from. The settings then show the lower order.
            self._mean, self._ar, self._ma = 0.0 if self.d else float(rows.target.mean()), [], []
            return

        from statsmodels.tsa.arima.model import ARIMA  # Slow to import, and serving needs none.

        with warnings.catch_warnings(action="ignore"):  # Noise has no clear optimum to converge to.
            model = ARIMA(steps, order=(self.p, 0, self.q), trend="n" if self.d else "c")
            result = model.fit(cov_type="none", low_memory=True)
        self._mean = 0.0 if self.d else float(result.params[0])
        self._ar, self._ma = result.arparams.tolist(), result.maparams.tolist()

    def predict(self, rows: Rows) -> Floats:
        steps = rows.past(MEMORY)
        forecast = np.full(len(rows), self._mean)
        for _ in range(self.d):
            forecast += np.nan_to_num(steps[:, -1])
            steps = np.diff(steps, axis=1)
        # The best linear forecast from a finite past, which is what a Kalman filter arrives at.
        covariances = _autocovariances(self._ar, self._ma, MEMORY + 1)
        lengths = np.isfinite(steps).sum(axis=1)
        for length in np.unique(lengths[lengths > 0]):
            weights = solve_toeplitz(covariances[:length], covariances[1 : length + 1])
            alike = lengths == length
            forecast[alike] += (steps[alike, -length:] - self._mean) @ weights[::-1]
        return forecast

    def chosen(self) -> ModelSettings:
        return {"p": len(self._ar), "q": len(self._ma)}

    def save(self) -> Files:
        coefficients = {"mean": self._mean, "ar": self._ar, "ma": self._ma}
        return {WEIGHTS_FILE: json.dumps(coefficients).encode()}

    def load(self, files: Files) -> None:
        saved = json.loads(files[WEIGHTS_FILE])
        self._mean, self._ar, self._ma = saved["mean"], saved["ar"], saved["ma"]


def _autocovariances(ar: list[float], ma: list[float], lags: int) -> Floats:
    """Of a stationary ARMA process with unit shocks, from its state-space form."""
    size = max(len(ar), len(ma) + 1)
    transition = np.eye(size, k=1)
    transition[: len(ar), 0] = ar
    shock = np.pad([1.0, *ma], (0, size - len(ma) - 1))
    with_state = solve_discrete_lyapunov(transition, np.outer(shock, shock))[:, 0]
    covariances = np.empty(lags)
    for lag in range(lags):
        covariances[lag], with_state = with_state[0], transition @ with_state
    return covariances

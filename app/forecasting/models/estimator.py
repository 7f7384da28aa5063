"""Any scikit-learn regressor as a model.

@dataclass(kw_only=True)
class Ridge(Estimator):
    alpha: float = 1.0

    def build(self, rows: int) -> BaseEstimator:
        return sklearn.linear_model.Ridge(self.alpha, random_state=self.seed)
"""

import io
from abc import abstractmethod
from dataclasses import dataclass

import joblib
from sklearn.base import BaseEstimator

from app.forecasting.arrays import Floats
from app.forecasting.data.rows import Rows
from app.forecasting.models.base import Files, Model

WEIGHTS_FILE = "estimator.joblib"


@dataclass(kw_only=True)
class Estimator(Model):
    max_rows: int | None = None
    """Learn from only this many of the newest rows."""

    @abstractmethod
    def build(self, rows: int) -> BaseEstimator:
        """An unfitted regressor for this many training rows."""

    def fit(self, rows: Rows, validation: Rows | None = None) -> None:
        newest = slice(-(self.max_rows or len(rows)), None)
        target = rows.target[newest]
        self._estimator = self.build(len(target)).fit(rows.features[newest], target)

    def predict(self, rows: Rows) -> Floats:
        return self._estimator.predict(rows.features)

    def save(self) -> Files:
        joblib.dump(self._estimator, buffer := io.BytesIO(), compress=1)
        return {WEIGHTS_FILE: buffer.getvalue()}

    def load(self, files: Files) -> None:
        self._estimator = joblib.load(io.BytesIO(files[WEIGHTS_FILE]))

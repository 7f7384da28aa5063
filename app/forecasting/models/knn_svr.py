"""Nearest neighbours and support vectors.

Both compare rows with rows. Each keeps only its newest `max_rows`, so that its cost does not grow
with the square of a long history.
"""

from dataclasses import dataclass

from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR

from app.forecasting.models.estimator import Estimator


@dataclass(kw_only=True)
class NearestNeighbours(Estimator):
    neighbours: int = 20
    weights: str = "uniform"
    power: int = 1
    """Of the Minkowski distance: 1 is Manhattan and 2 is Euclidean."""
    max_rows: int | None = 5_000

    def build(self, rows: int) -> KNeighborsRegressor:
        return KNeighborsRegressor(
            min(self.neighbours, rows), weights=self.weights, algorithm="brute", p=self.power
        )


@dataclass(kw_only=True)
class SupportVectors(Estimator):
    kernel: str = "rbf"
    degree: int = 3
    gamma: float | str = 0.005
    penalty: float = 0.5
    """Usually called C."""
    epsilon: float = 0.1
    max_rows: int | None = 3_000

    def build(self, rows: int) -> SVR:
        return SVR(
            kernel=self.kernel,
            degree=self.degree,
            gamma=self.gamma,
            C=self.penalty,
            epsilon=self.epsilon,
        )

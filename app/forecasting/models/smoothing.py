"""Robust smoothing: simple rules, weighted by their recent errors on the series."""

from app.forecasting.arrays import Floats
from app.forecasting.data.rows import Rows
from app.forecasting.models.base import Rule
from app.forecasting.smoother.weighting import smoothed


class Smoothing(Rule):
    def predict(self, rows: Rows) -> Floats:
        return rows.from_growth(
            rows.each_series(lambda series, origins: smoothed(series, origins, rows.horizon).growth)
        )

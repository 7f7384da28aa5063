"""Robust smoothing: simple rules, weighted by their recent record on the series."""

from app.forecasting.features.smoother import smoothed
from app.forecasting.models.base import Rule
from app.forecasting.rows import Rows
from app.forecasting.series import Floats


class Smoothing(Rule):
    def predict(self, rows: Rows) -> Floats:
        return rows.from_growth(
            rows.each_series(lambda series, origins: smoothed(series, origins, rows.horizon).growth)
        )

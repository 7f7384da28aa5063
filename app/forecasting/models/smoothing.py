"""Robust smoothing: simple rules, weighted by their recent errors on the series."""

from app.forecasting.arrays import Floats
from app.forecasting.data.rows import Rows
from app.forecasting.models.base import Rule
from app.forecasting.smoother.combine_rules import smoothed


class Smoothing(Rule):
    def predict(self, rows: Rows) -> Floats:
        growth = rows.each_series(lambda series, at: smoothed(series, at, rows.horizon).growth)
        return rows.from_growth(growth)

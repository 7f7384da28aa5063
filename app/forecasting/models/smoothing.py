"""Robust smoothing: simple rules weighted by their recent errors, or total yield's own rule."""

from functools import partial

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.rows import Rows
from app.forecasting.data.series import Series
from app.forecasting.models.base import Rule
from app.forecasting.smoother.combine_rules import smoothed
from app.forecasting.total_yield.index import YieldIndex
from app.forecasting.total_yield.rule import YieldRule


class Smoothing(Rule):
    def predict(self, rows: Rows) -> Floats:
        return rows.from_growth(rows.each_series(partial(_median, horizon=rows.horizon)))


def _median(series: Series, origins: Ints, horizon: int) -> Floats:
    if isinstance(series, YieldIndex):
        return YieldRule.of(series, origins, horizon).median
    return smoothed(series, origins, horizon).growth

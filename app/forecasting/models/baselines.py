"""Naive forecasts that anyone could make. They run in every benchmark."""

from abc import abstractmethod

import numpy as np

from app.forecasting.arrays import Floats, Ints, known_median
from app.forecasting.data.rows import Rows
from app.forecasting.data.series import Series
from app.forecasting.models.base import Rule
from app.times import DAY


class DailyRate(Rule):
    """Carries one day's log growth over the horizon."""

    @abstractmethod
    def daily_growth(self, series: Series, origins: Ints) -> Floats: ...

    def predict(self, rows: Rows) -> Floats:
        return rows.from_growth(rows.each_series(self.daily_growth) * rows.horizon / DAY)


class NoChange(DailyRate):
    def daily_growth(self, series: Series, origins: Ints) -> Floats:
        return np.zeros(len(origins))


class TrailingDay(DailyRate):
    def daily_growth(self, series: Series, origins: Ints) -> Floats:
        return series.growth(origins, DAY)


class TrailingWeek(DailyRate):
    def daily_growth(self, series: Series, origins: Ints) -> Floats:
        return series.trailing_growth(origins, 7 * DAY) / 7


class MedianWeek(DailyRate):
    def daily_growth(self, series: Series, origins: Ints) -> Floats:
        return known_median(series.past_growth(origins, DAY, 7))

"""The mean of future growth. A forecast is a median, which understates yield that comes in bursts."""

import numpy as np

from app.forecasting.series import DAY, Floats, Ints, Series


def expected_growth(series: Series, origins: Ints, horizon: int, forecast: Floats) -> Floats:
    """The expected log growth over the horizon after each origin."""
    days = series.past_growth(origins, DAY, 21)
    return np.nanmean(days, axis=1) * horizon / DAY

"""Conformal intervals from recent out-of-sample errors, scaled to the current regime."""

import numpy as np
import pandas as pd

from app.forecasting.series import Floats, Table

DEFAULT_LEVEL = 0.9
RECENT_ERRORS = 300


def bounds(history: Table, rows: Table, level: float = DEFAULT_LEVEL) -> tuple[Floats, Floats]:
    """Lower and upper log growth for `rows`, from the errors in `history` known at each origin.

    `history` is in order of `known_at`. Of `rows`, only origin, scale, previous and forecast count.
    """
    history = history[history["scale"] > 0]
    errors = pd.Series((history["actual"] - history["forecast"]) / history["scale"])
    known = np.searchsorted(history["known_at"], rows["origin"], side="right")
    recent = errors.rolling(RECENT_ERRORS, min_periods=1)
    tail = (1 - level) / 2
    below = np.append(-3, recent.quantile(tail, interpolation="lower"))[known]
    above = np.append(3, recent.quantile(1 - tail, interpolation="higher"))[known]
    forecast, scale = rows["forecast"], rows["scale"]
    return forecast + np.minimum(below, 0) * scale, forecast + np.maximum(above, 0) * scale

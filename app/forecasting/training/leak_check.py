"""The check, in every benchmark, that a model's forecast for a row ignores the rows after it."""

import numpy as np

from app.errors import Leak
from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.design import Design
from app.forecasting.data.rows import Rows
from app.forecasting.models.registry import lookup
from app.forecasting.training.fitted import Fitted
from app.times import iso

BEST_ROWS = 2
TOLERANCE = 1e-3  # Of the scaled target. Float32 sums differ with the size of their batch.


def check_for_leak(fitted: Fitted, design: Design, at: Ints, forecast: Floats) -> None:
    """Forecast a few of the rows again, each alone and with the series cut off at its origin.

    They are those on which the model gained most over its median, the first and the middle one.
    Our own rules, which run on every series, get only the first of these.
    """
    if not len(at):
        return
    actual = design.growth[at]
    gains = np.abs(actual - np.median(forecast)) - np.abs(actual - forecast)
    sample = [*np.argsort(-gains)[:BEST_ROWS].tolist(), 0, len(at) // 2]
    for row in sample[:1] if lookup(fitted.name).training == "rule" else sorted(set(sample)):
        alone = (design.until(at[row]), at[row : row + 1])
        as_target = Rows([alone], fitted.scaler).from_growth
        again, before = as_target(fitted.growth(alone)), as_target(forecast[row : row + 1])
        if not np.allclose(again, before, rtol=TOLERANCE, atol=TOLERANCE):
            raise Leak(
                f"{fitted.name} is not ranked: its forecast from {iso(design.origins[at[row]])} "
                "changed when the other rows were taken away. `predict` must give each row's "
                "forecast from that row alone."
            )

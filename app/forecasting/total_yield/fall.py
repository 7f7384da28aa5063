"""The chance that the yield over the horizon comes out well below today's."""

from app.forecasting.arrays import Mask
from app.forecasting.data.predictions import Predictions

FALL = 0.2


def fell(rows: Predictions) -> Mask:
    return rows["actual"] < (1 - FALL) * rows["today"]

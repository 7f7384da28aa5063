"""The Curve paper's sections III-B and IV-A."""

import numpy as np

from app.forecasting.features.curve_paper import paper_features
from app.forecasting.protocols.base import Protocol, last_fifth

CURVE_PAPER = Protocol(
    name="curve-paper",
    features=paper_features,
    encode=lambda growth, start, scale: 100 * np.expm1(growth),
    decode=lambda value, start, scale: np.log1p(np.maximum(value / 100, -0.99)),
    scaling="z-score",
    window=24,
    split=last_fifth,
    measure=lambda growth, rows: 100 * np.expm1(growth),
    unit="percent",
    ranking="directional_accuracy",
    presets={},
)

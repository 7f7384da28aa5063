"""The Curve paper's sections III-B and IV-A."""

from typing import Any

import numpy as np

from app.forecasting.data.series import percent
from app.forecasting.features.curve_paper import paper_features
from app.forecasting.protocols import net_presets
from app.forecasting.protocols.base import Protocol

# Sections III-C and III-D. The trees take their libraries' defaults for what those leave out.
_CIRCUIT = {"loss": "squared", "epochs": 100, "patience": 10}
PRESETS: dict[str, dict[str, Any]] = {
    "random_forest": {
        "trees": 150,
        "criterion": "squared_error",
        "max_features": 1.0,
        "min_leaf_rows": 1,
    },
    "xgboost": {
        "trees": 100,
        "patience": 10,
        "learning_rates": [0.1, 0.05, 0.3],
        "parameters": {"objective": "reg:squarederror", "max_depth": 6},
    },
    "qnn": _CIRCUIT,
    "qsvm_qnn": _CIRCUIT,
    "qnn_twin": _CIRCUIT,
    **net_presets.CURVE_PRESETS,
}

CURVE_PAPER = Protocol(
    name="curve-paper",
    features=paper_features,
    encode=lambda growth, start, scale: percent(growth),
    decode=lambda value, start, scale: np.log1p(np.maximum(value / 100, -0.99)),
    scaling="z-score",
    window=24,
    measure=lambda growth, rows: percent(growth),
    unit="percent",
    ranking="directional_accuracy",
    presets=PRESETS,
)

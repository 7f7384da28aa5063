"""Our own protocol: everything scale-free, so that series can learn from each other."""

from typing import Any

import numpy as np

from app.forecasting.arrays import Floats
from app.forecasting.features.standard import scale_free_features
from app.forecasting.protocols.base import Offset, Protocol

_NET = {"dropout": [0.1, 0.3], "learning_rate": [0.005, 0.002, 0.01]}
_CIRCUIT = {"bandwidth": [0.5, 0.25, 1.0], "learning_rate": [0.03, 0.01, 0.1]}
GRIDS: dict[str, dict[str, list[Any]]] = {
    "random_forest": {"min_leaf_rows": [20, 5, 50], "max_features": [0.33, 0.15, 0.7]},
    "xgboost": {
        "trees": [50, 20, 150, 400],
        "parameters": [{}, {"max_depth": 2}, {"max_depth": 5, "min_child_weight": 10}],
    },
    "arima": {"p": [1, 0, 2], "d": [1, 0], "q": [1, 2]},
    "knn": {"neighbours": [20, 10, 40, 80], "weights": ["uniform", "distance"], "power": [1, 2]},
    "svr": {"gamma": [0.005, 0.001, 0.02], "penalty": [0.5, 0.1, 2.0], "epsilon": [0.1, 0.3]},
    **{name: _NET | {"hidden": [16, 8, 32]} for name in ("lstm", "gru", "transformer")},
    "lstm_gru": _NET | {"gru": [16, 8, 32]},
    "tcn": _NET | {"filters": [16, 8, 32]},
    "tft": {"dropout": [0.1, 0.3], "hidden": [8, 16], "epochs": [12, 30]},
    "qnn": _CIRCUIT,
    "qnn_twin": _CIRCUIT,
    "qsvm_qnn": _CIRCUIT | {"penalty": [1.0, 0.3]},
}


def _encode(growth: Floats, start: Floats, scale: Floats) -> Floats:
    # Bursts are hundreds of times a usual day. asinh compresses them, and keeps the median.
    return np.arcsinh(growth / np.where(scale > 0, scale, np.inf))


def _decode(value: Floats, start: Floats, scale: Floats) -> Floats:
    return np.sinh(np.clip(value, -30, 30)) * scale


STANDARD = Protocol(
    name="standard",
    serves=True,
    cleans=True,
    features=scale_free_features,
    offset=Offset("smoothed", "spread"),
    encode=_encode,
    decode=_decode,
    scaling="z-score",
    feature_limit=6,
    window=8,
    refits_after_validation=True,
    grids=GRIDS,
    measure=lambda growth, rows: 1e4 * growth,
    unit="basis points",
    ranking="skill",
)

"""The papers' settings for the neural networks, by model name."""

from typing import Any

# The Curve paper's section III-D. The crypto paper says only that it stops early, so it gets the
# same. Neither gives a batch size.
_TRAINING = {"loss": "mse", "epochs": 100, "patience": 10, "batch_size": 64, "weight_decay": 0.0}

# Section III-C. It leaves out the learning rate, dropout and the feed-forward width.
_CURVE = _TRAINING | {"learning_rate": 1e-3, "dropout": 0.0}
CURVE_PRESETS: dict[str, dict[str, Any]] = {
    "lstm": _CURVE | {"layers": 2, "hidden": 64},
    "transformer": _CURVE | {"layers": 2, "heads": 8, "hidden": 128, "feed_forward": 256},
}

# Table A1.
CRYPTO_PRESETS: dict[str, dict[str, Any]] = {
    "lstm": {
        **_TRAINING,
        "filters": 64,
        "kernel": 5,
        "layers": 1,
        "hidden": 75,
        "dense": 16,
        "dropout": 0.0,
        "learning_rate": 1e-4,
    },
    "gru": {
        **_TRAINING,
        "hidden": 75,
        "activation": "relu",
        "dense": 100,
        "dropout": 0.0,
        "learning_rate": 1e-3,
    },
    "lstm_gru": {
        **_TRAINING,
        "first_lstm": 75,
        "dropout": 0.05,
        "second_lstm": 50,
        "lstm_dense": 32,
        "gru": 50,
        "gru_dense": 64,
        "activation": "relu",
        "learning_rate": 1e-3,
    },
    "tcn": {
        **_TRAINING,
        "layers": 4,  # Dilations of 1, 2, 4 and 8.
        "filters": 32,
        "kernel": 16,
        "dense": 64,
        "dropout": 0.05,
        "learning_rate": 1e-4,
    },
    "tft": {
        **_TRAINING,
        "layers": 3,
        "heads": 7,
        "embedding": 8,  # Not in the table: the default of Darts, which the paper used.
        "hidden": 64,
        "dropout": 0.05,
        "learning_rate": 1e-3,
    },
}

# Each list starts with Table A1's value.
CRYPTO_GRIDS: dict[str, dict[str, list[Any]]] = {
    "lstm": {"hidden": [75, 50, 100], "kernel": [5, 3], "learning_rate": [1e-4, 1e-3]},
    "gru": {"hidden": [75, 50, 100], "dense": [100, 50], "learning_rate": [1e-3, 1e-4]},
    "lstm_gru": {"first_lstm": [75, 50], "gru": [50, 75], "learning_rate": [1e-3, 1e-4]},
    "tcn": {"filters": [32, 16, 64], "kernel": [16, 8], "learning_rate": [1e-4, 1e-3]},
    "tft": {"hidden": [64, 32], "layers": [3, 1, 2], "learning_rate": [1e-3, 1e-4]},
}

"""A protocol is a value: features, target, split, presets, unit and ranking."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.series import Series, Table
from app.times import DAY

Columns = dict[str, Floats]
WARM_UP = 7 * DAY  # Every baseline needs a week behind its origin.


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: str
    features: Callable[[Series, Ints, int], Columns]
    """(series, origins, horizon) to the same named columns for any series; NaN where unknown."""
    encode: Callable[[Floats, Floats, Floats], Floats]
    """(log growth, price at its start, trailing scale) to what the models learn."""
    decode: Callable[[Floats, Floats, Floats], Floats]
    scaling: Literal["z-score", "min-max"]
    feature_limit: float = 1e4
    """Scaled features are clipped to this size."""
    window: int | None
    """Steps that a sequence model sees. None if the features are one sequence already."""
    warm_up: int = WARM_UP
    split: Callable[[Ints, int, int], Ints]
    """(origins, horizon, folds) to the position at which each fold's test rows start."""
    fixed_folds: int | None = None
    mends: bool = False
    """Whether a pool's losses, jumps and bad readings are taken out of what models see."""
    refits: bool = False
    """Whether a benchmark refits after validation, and again on all rows for serving."""
    measure: Callable[[Floats, Table], Floats]
    """(log growth, its rows of predictions) to the value on which errors are measured."""
    unit: str
    ranking: Literal["skill", "directional_accuracy", "rmse"]
    scores_each_fold: bool = False
    tests_stationarity: bool = False
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    grids: Mapping[str, Mapping[str, Sequence[Any]]] = field(default_factory=dict)
    """What `tune` searches, by model and setting."""


def last_fifth(origins: Ints, horizon: int, folds: int) -> Ints:
    first = int(0.8 * len(origins))
    return first + (len(origins) - first) * np.arange(folds) // folds

"""The settings that `tune` tries, and how it compares them."""

import random
from itertools import product
from typing import Any

import numpy as np

from app.forecasting.data.design import Design
from app.forecasting.data.folds import split
from app.forecasting.data.rows import Rows
from app.forecasting.models.base import ModelSettings
from app.forecasting.models.registry import base_model
from app.forecasting.spec import Spec
from app.forecasting.training.fitted import Fitted


def trials(
    spec: Spec, model: str, fixed: ModelSettings, budget: int, seed: int = 0
) -> list[dict[str, Any]]:
    """Up to `budget` points of the model's grid: its usual settings, then a seeded sample.

    A setting that the caller has `fixed` is not searched.
    """
    whole = spec.protocol.grids.get(base_model(model), {})
    grid = {name: values for name, values in whole.items() if name not in fixed}
    if not grid or not budget:
        return []
    _, *others = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return [{}, *random.Random(seed).sample(others, min(budget - 1, len(others)))]


def validation_error(name: str, settings: ModelSettings, design: Design, folds: int) -> float:
    """On the last fifth of the first training window, by the measure that ranks the protocol."""
    fold = split(design, 0, folds)
    held_out = (design, fold.validation if len(fold.validation) else fold.train)
    fitted = Fitted.train(name, settings, [(design, fold.before_validation)], [held_out])
    forecast = fitted.growth(held_out)
    if design.spec.protocol.ranking == "skill":
        return float(np.abs(forecast - design.growth[held_out[1]]).mean())
    rows = Rows([held_out], fitted.scaler)
    return float(((rows.from_growth(forecast) - rows.target) ** 2).mean())

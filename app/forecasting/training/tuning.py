"""The settings that `tune` tries, and how it compares them."""

import random
from itertools import product
from typing import Any

from app.forecasting.data.design import Design
from app.forecasting.data.folds import split
from app.forecasting.data.rows import Rows
from app.forecasting.models.base import ModelSettings
from app.forecasting.spec import Spec
from app.forecasting.training.fitted import Fitted


def trials(spec: Spec, model: str, budget: int, seed: int) -> list[dict[str, Any]]:
    """Up to `budget` points of the model's grid: the preset itself, then a seeded sample."""
    grid, preset = spec.protocol.grids.get(model), spec.settings_for(model)
    if not grid or not budget:
        return []
    points = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    others = [point for point in points if {**preset, **point} != preset]
    return [{}, *random.Random(seed).sample(others, min(budget - 1, len(others)))]


def validation_error(name: str, settings: ModelSettings, design: Design, folds: int) -> float:
    """Mean squared error on the last fifth of the first training window: one trial of `tune`."""
    fold = split(design, 0, folds)
    held_out = (design, fold.validation if len(fold.validation) else fold.train)
    fitted = Fitted.train(name, settings, [(design, fold.before_validation)], [held_out])
    rows = Rows([held_out], fitted.scaler)
    return float(((rows.from_growth(fitted.growth(held_out)) - rows.target) ** 2).mean())

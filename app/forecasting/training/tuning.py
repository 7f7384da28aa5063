"""The settings that `tune` tries."""

import random
from itertools import product
from typing import Any

from app.forecasting.protocols.base import Protocol


def trials(protocol: Protocol, model: str, budget: int, seed: int) -> list[dict[str, Any]]:
    """Up to `budget` points of the model's grid: the preset itself, then a seeded sample."""
    grid, preset = protocol.grids.get(model), protocol.presets.get(model, {})
    if not grid or not budget:
        return []
    points = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    others = [point for point in points if {**preset, **point} != preset]
    return [{}, *random.Random(seed).sample(others, min(budget - 1, len(others)))]

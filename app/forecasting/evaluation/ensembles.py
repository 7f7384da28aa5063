"""The errors of the plain average of every set of models, from their stored predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.forecasting.arrays import Floats, Mask
from app.forecasting.data.predictions import Predictions, average, scored_rows
from app.forecasting.evaluation.metrics import error_summary
from app.forecasting.protocols.base import Protocol

CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class EnsembleErrors:
    includes: Mask
    """(sets, models): whether each set has each model. Single models are among the sets."""
    errors: dict[str, Floats]
    """By metric, each set's mean over series."""

    def contribution(self, model: int, metric: str) -> tuple[float, float | None]:
        """The mean error of the sets of two or more with `model`, and of those without it."""
        several, has = self.includes.sum(axis=1) > 1, self.includes[:, model]
        inside, outside = (self.errors[metric][several & side] for side in (has, ~has))
        return float(inside.mean()), float(outside.mean()) if len(outside) else None


def every_ensemble(
    protocol: Protocol, by_series: Sequence[Sequence[Predictions]]
) -> EnsembleErrors:
    """`by_series` holds the same models, in the same order, for each series."""
    count = len(by_series[0])
    includes = (np.arange(1, 2**count)[:, None] >> np.arange(count)) % 2 == 1
    weights = includes / includes.sum(axis=1, keepdims=True)
    summaries = [_errors(protocol, weights, tables) for tables in by_series]
    means = {name: np.mean([each[name] for each in summaries], axis=0) for name in summaries[0]}
    return EnsembleErrors(includes, means)


def _errors(
    protocol: Protocol, weights: Floats, tables: Sequence[Predictions]
) -> dict[str, Floats]:
    rows = scored_rows(tables[0])
    growths = np.array([scored_rows(table)["forecast"] for table in tables])
    pieces = np.array_split(weights, -(-len(weights) * len(rows) // CELLS_AT_ONCE))
    parts = [error_summary(protocol, rows, average(piece, growths)) for piece in pieces]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

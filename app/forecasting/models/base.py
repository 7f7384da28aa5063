"""The base classes of every model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np

from app.forecasting.arrays import Floats
from app.forecasting.data.predictions import Predictions, average
from app.forecasting.data.rows import Rows
from app.forecasting.models.registry import lookup
from app.forecasting.spec import Spec

ModelSettings = Mapping[str, Any]
Files = Mapping[str, bytes]
Weights = dict[str, float]


@dataclass(kw_only=True)
class Model(ABC):
    """A regression on scaled rows. Its dataclass fields are its settings, each a JSON value.

    The defaults are the settings for `standard`; other protocols override them with presets.
    """

    seed: int = 0

    stops_early: ClassVar[bool] = False
    """Whether `fit` has a use for validation rows."""

    @abstractmethod
    def fit(self, rows: Rows, validation: Rows | None = None) -> None:
        """Learn `rows.target`. With no `validation`, train for as long as the settings say."""

    @abstractmethod
    def predict(self, rows: Rows) -> Floats:
        """One value per row, in the units of `rows.target`. No row may affect another's."""

    def chosen(self) -> ModelSettings:
        """The settings that validation chose, such as the best epoch, for a refit on more rows."""
        return {}

    def save(self) -> Files:
        """The fitted state by file name, in a format that runs no code of ours when loaded."""
        return {}

    def load(self, files: Files) -> None:  # noqa: B027  (a model with no state loads nothing)
        """Restore what `save` gave, into a new instance with the same settings."""

    def drivers(self, rows: Rows) -> Floats | None:
        """How far each feature moved each row's prediction, if the model can tell."""
        return None


class Rule(Model):
    """A model with nothing to learn."""

    def fit(self, rows: Rows, validation: Rows | None = None) -> None:
        pass


class Blend(Rule):
    """A weighted mean of other models. The weights sum to 1."""

    @staticmethod
    def named(name: str) -> "Blend":
        return cast(Blend, lookup(name).load()())

    @abstractmethod
    def fit_weights(self, spec: Spec, validation: Mapping[str, Predictions]) -> Weights:
        """`validation` holds the same origins, perhaps none, for each component."""

    @abstractmethod
    def untrained_weights(self, spec: Spec) -> Weights:
        """For a series that no benchmark has tested: of rules alone."""

    def predict(self, rows: Rows) -> Floats:
        weights = self.untrained_weights(rows.spec)
        growths = [rows.to_growth(lookup(name).load()().predict(rows)) for name in weights]
        return rows.from_growth(average([*weights.values()], np.array(growths)))

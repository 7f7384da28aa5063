"""A benchmark's tasks follow from its request alone, so their number is known at once."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from app.forecasting.models.base import ModelSettings
from app.forecasting.models.registry import Training, lookup
from app.forecasting.spec import Spec
from app.forecasting.targets import Kind


class Task(NamedTuple):
    model: str | None
    """None for a test of the series itself."""
    kind: Kind
    series: str | None
    """None for a global model."""
    fold: int = 0
    repeat: int = 0
    slot: int = 0
    """Which trial of settings, or which cutoff of a global model."""


@dataclass(frozen=True)
class Plan:
    spec: Spec
    series: Sequence[tuple[Kind, str]]
    models: Sequence[str]
    folds: int
    repeats: int
    tune: int
    variants: Mapping[str, ModelSettings] = field(default_factory=dict)

    @property
    def kinds(self) -> Counter[Kind]:
        return Counter(kind for kind, _ in self.series)

    def models_with(self, *trainings: Training) -> list[str]:
        return [name for name in self.models if lookup(name).training in trainings]

    def runs(self, model: str) -> Iterator[tuple[int, int]]:
        """Each fold and repeat."""
        return product(range(self.folds), range(self.repeats if lookup(model).stochastic else 1))

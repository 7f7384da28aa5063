"""A benchmark's tasks. They follow from the request alone, so their number is known at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from app.forecasting.models.auto import COMPONENTS
from app.forecasting.models.registry import AUTO, BASELINES, specs
from app.forecasting.protocols.base import Protocol
from app.forecasting.training.global_models import MAX_CUTOFFS
from app.forecasting.training.tuning import trials
from app.store.ledger import COMBINING, FITTING, TUNING, Task

STATIONARITY = "stationarity"
"""Stands for the model in a task that tests the series itself."""


def with_implied(models: Sequence[str]) -> list[str]:
    """The baselines are in every benchmark, and `auto` brings what it is made of."""
    return list(dict.fromkeys([*BASELINES, *(COMPONENTS if AUTO in models else ()), *models]))


def role_of(model: str) -> str:
    return "quantum" if model in specs() and specs()[model].quantum else "classical"


def cost_of(model: str) -> int:
    return specs()[model].cost if model in specs() else 0


@dataclass(frozen=True)
class Plan:
    protocol: Protocol
    series: Sequence[tuple[str, str]]
    """Each one's kind and name."""
    models: Sequence[str]
    folds: int
    repeats: int
    tune: int

    def tasks(self) -> Iterator[Task]:
        """The slowest models first, so that no long task starts last."""
        for model in sorted(self.models, key=cost_of, reverse=True):
            if model == AUTO:
                yield from (
                    Task(COMBINING, "blend", AUTO, *one, "classical") for one in self.series
                )
            elif specs()[model].pooled:
                yield from self._pooled(model)
            else:
                yield from self._one_by_one(model)
        if self.protocol.tests_stationarity:
            for one in self.series:
                yield Task(FITTING, "describe", STATIONARITY, *one, "classical")

    def _runs(self, model: str) -> Iterator[tuple[int, int]]:
        return product(range(self.folds), range(self.repeats if specs()[model].stochastic else 1))

    def _one_by_one(self, model: str) -> Iterator[Task]:
        role, budget = role_of(model), len(trials(self.protocol, model, self.tune, seed=0))
        for kind, name in self.series:
            for trial in range(budget):
                yield Task(TUNING, "trial", model, kind, name, role, slot=trial)
            for fold, repeat in self._runs(model):
                yield Task(FITTING, "fit", model, kind, name, role, fold, repeat)

    def _pooled(self, model: str) -> Iterator[Task]:
        kinds = [kind for kind, _ in self.series]
        for kind in dict.fromkeys(kinds):
            slots = range(min(kinds.count(kind), MAX_CUTOFFS))
            for (fold, repeat), slot in product(self._runs(model), slots):
                yield Task(FITTING, "pool", model, kind, "", role_of(model), fold, repeat, slot)
            if self.protocol.refits:
                yield Task(COMBINING, "refit", model, kind, "", role_of(model))

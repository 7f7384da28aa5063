"""What a training worker is given, and what it gives back."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from cachetools import LRUCache

from app import __version__
from app.forecasting.data.design import Design
from app.forecasting.models.base import ModelSettings
from app.forecasting.models.registry import base_model
from app.forecasting.spec import Spec
from app.forecasting.training.local_models import Evaluation
from app.forecasting.training.settings import check_plug_in_settings, layered
from app.store.artifacts import Artifact
from app.store.parquet import Snapshot

LIBRARIES = ("numpy", "scikit-learn", "xgboost", "xgboost-cpu", "torch", "pennylane", "statsmodels")
CACHED_ROWS = 800_000  # With their features, about 500 MB.

# Features are computed once per series and worker, not once per model.
_designs = LRUCache[tuple[str, str, Spec], Design](CACHED_ROWS, lambda each: len(each.origins))


@dataclass(frozen=True, kw_only=True)
class Job:
    """A task, with all that it needs."""

    action: str
    model: str
    """For a task with no model, its action."""
    spec: Spec
    series: str | None
    fold: int
    folds: int
    slot: int
    repeat: int
    seed: int
    """The benchmark's seed, to which `repeat` is added."""
    tune: int
    own_settings: ModelSettings = field(default_factory=dict)
    """A variant's."""
    importance: bool = False
    earlier: Mapping[str, Sequence[Mapping[str, Any]]]
    """By action, the results of the earlier stages for the same model and series."""
    snapshots: Sequence[Snapshot] = ()
    components: Mapping[str, Sequence[Evaluation]] = field(default_factory=dict)
    """For a blend, each component's folds."""

    @cached_property
    def designs(self) -> list[Design]:
        return [_design(each, self.spec) for each in self.snapshots]

    def settings(self, chosen: ModelSettings) -> ModelSettings:
        check_plug_in_settings(self.model, self.own_settings)
        preset = self.spec.settings_for(base_model(self.model))
        settings = layered(self.model, preset, self.own_settings, chosen)
        return settings | {"seed": self.seed + self.repeat}


@dataclass(frozen=True, kw_only=True)
class Outcome:
    outputs: Mapping[tuple[str, int], Evaluation] = field(default_factory=dict)
    """By series and fold."""
    result: dict[str, Any] | None = None
    artifact: Artifact | None = None
    training_horizons: float | None = None
    """How much history a global model's artifact learnt from."""
    error: str | None = None
    leaked: bool = False
    seconds: float = 0.0


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": sys.version.split()[0], "curvecast": __version__}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def _design(snapshot: Snapshot, spec: Spec) -> Design:
    key = (snapshot.name, snapshot.checksum, spec)
    if (design := _designs.get(key)) is None:
        design = Design.of(snapshot.series(spec.target), spec)
        with suppress(ValueError):  # Larger than the whole cache.
            _designs[key] = design
    return design

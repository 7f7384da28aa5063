"""The models that a Python caller names, describes or passes as objects."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from pydantic import ValidationError

from app import bad_fields
from app.client.api import Json
from app.client.results import Results
from app.errors import Invalid
from app.forecasting.models.registry import NOTEBOOK, all_models, with_implied
from app.forecasting.training.notebook import pickled
from app.schemas.benchmarks import Variant
from app.services.benchmarks.variants import requested_models

Models = str | Sequence[Any] | Mapping[str, Any] | object
"""Names, variants as mappings, and objects. In a mapping, each object's key is its label."""


@dataclass
class ModelChoice:
    request: list[str | Json] = field(default_factory=list)
    """As `POST /benchmarks` takes them."""
    objects: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    """The caller's own label for each object's name."""

    @classmethod
    def of(cls, models: Models) -> "ModelChoice":
        choice = cls()
        for label, model in _labelled(models):
            choice._add(label, model)
        return choice

    @property
    def names(self) -> list[str]:
        try:
            parsed = [each if isinstance(each, str) else Variant(**each) for each in self.request]
        except ValidationError as failure:
            raise Invalid(f"In a variant: {bad_fields.refusal(failure.errors())}") from None
        return requested_models(parsed, self.objects)[0]

    def name_of(self, label: str) -> str:
        """The service's name for one of the benchmark's models, before any is trained."""
        names = with_implied(self.names)
        known = {self.labels.get(name, name).lower(): name for name in names}
        if not (name := known.get(label.strip().lower())):
            raise Invalid(f"{label!r} is not among the models. Choose from {', '.join(known)}.")
        return name

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the caller's labels, and without the pickles that stand among the settings."""
        if "settings" in table:
            is_object = table["model"].isin(self.labels)
            table = table.assign(settings=table["settings"].where(~is_object, None))
        return table.replace(dict.fromkeys(("model", "rival"), self.labels))

    def relabel(self, found: Results) -> Results:
        sets = found.ensembles["models"].map(lambda names: [self.labels.get(n, n) for n in names])
        return replace(
            found,
            leaderboard=self.labelled(found.leaderboard),
            wins=self.labelled(found.wins),
            importance=self.labelled(found.importance),
            ensembles=found.ensembles.assign(models=sets),
            reference=self.labels.get(found.reference, found.reference),
            caption=found.caption.replace(f"{NOTEBOOK}:", ""),
        )

    def _add(self, label: str | None, model: Any) -> None:
        if isinstance(model, str):
            self.request.append({"model": model, "label": label} if label else model)
        elif isinstance(model, Mapping):
            self.request.append({"label": label, **model})
        else:
            self._add_object(label or _class_name(model), model)

    def _add_object(self, label: str, model: Any) -> None:
        name = f"{NOTEBOOK}:{re.sub(r'[^a-z0-9_.]+', '-', label.lower())}"
        if name in self.objects or label in all_models():
            raise Invalid(
                f"Two models are called {label}. Label each, as in "
                'models={"small": Ridge(1), "large": Ridge(100)}.'
            )
        self.request.append(name)
        self.objects[name], self.labels[name] = pickled(label, model), label


def _labelled(models: Models) -> list[tuple[str | None, Any]]:
    if isinstance(models, str):
        return [(None, name) for name in models.split(",")]
    if isinstance(models, Mapping) and "model" not in models:
        return [(str(label), each) for label, each in models.items()]
    if isinstance(models, list | tuple | set):
        return [item for each in models for item in _labelled(each)]
    return [(None, models)]


def _class_name(model: Any) -> str:
    """For a pipeline, that of its last step."""
    last = model.steps[-1][1] if hasattr(model, "steps") and not isinstance(model, type) else model
    return (last if isinstance(last, type) else type(last)).__name__

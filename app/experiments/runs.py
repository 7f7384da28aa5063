"""Train and test models as a benchmark does, but in this process and on any design."""

from collections.abc import Sequence

from app.errors import Invalid
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import join_folds
from app.forecasting.data.series import Series
from app.forecasting.evaluation.scores import Run, Score, score_series
from app.forecasting.models.base import ModelSettings
from app.forecasting.models.registry import checked_names, lookup, with_implied
from app.forecasting.protocols.base import Protocol
from app.forecasting.spec import Spec
from app.forecasting.training.local_models import evaluate

Variants = dict[str, list[Score]]
"""Every model's scores under each variant of an experiment."""
NO_FLAW = "none"


def checked_models(names: Sequence[str]) -> list[str]:
    models = checked_names(names)
    for name in models:
        if lookup(name).training in ("global", "blend"):
            raise Invalid(
                f"{name} learns across series, and an experiment takes one series at a time. "
                "Leave it out of --models."
            )
    return models


def under_protocols(
    series: Series, seeds: Sequence[int], models: Sequence[str], protocols: Sequence[Protocol]
) -> Variants:
    """With no flaw: each protocol is a variant."""
    variants: Variants = {}
    for protocol in protocols:
        design = Design.of(series, Spec(series.target, protocol=protocol))
        runs = run_models(design, with_implied(models), seeds)
        variants[protocol.name] = score_series(design, runs)
    return variants


def run_models(
    design: Design,
    models: Sequence[str],
    seeds: Sequence[int],
    overrides: ModelSettings | None = None,
) -> list[Run]:
    """A run for each model and seed. `overrides` replace settings that a model's preset has."""
    count, runs = design.spec.protocol.test_months or 1, []
    for model in models:
        preset = design.spec.settings_for(model)
        settings = {name: (overrides or {}).get(name, value) for name, value in preset.items()}
        for seed in seeds if lookup(model).stochastic else seeds[:1]:
            seeded = settings | {"seed": seed}
            folds = [evaluate(model, seeded, design, fold, count) for fold in range(count)]
            runs.append(Run(model, join_folds([each.predictions for each in folds]), folds))
    return runs

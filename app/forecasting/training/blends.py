"""Fit and test a blend on one fold, from the predictions of its components."""

from collections.abc import Mapping

from app.forecasting.data.predictions import aligned, averaged
from app.forecasting.models.base import Blend
from app.forecasting.spec import Spec
from app.forecasting.training.local_models import Evaluation


def evaluate_blend(name: str, spec: Spec, components: Mapping[str, Evaluation]) -> Evaluation:
    tables = aligned([each.predictions for each in components.values()])
    validation = {key: t[~t["tested"]] for key, t in zip(components, tables, strict=True)}
    weights = Blend.named(name).fit_weights(spec, validation)
    timings = ("training_seconds", "inference_seconds")
    stats = {key: sum(each.stats[key] for each in components.values()) for key in timings}
    return Evaluation(averaged([*weights.values()], tables), {"weights": weights}, stats)

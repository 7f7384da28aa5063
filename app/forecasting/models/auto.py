"""`auto`: a weighted mean of a few models, with weights fitted on validation rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from app.forecasting.arrays import Floats
from app.forecasting.data.predictions import Predictions
from app.forecasting.evaluation.metrics import ROUNDING
from app.forecasting.models.base import Blend, Weights
from app.forecasting.models.registry import lookup
from app.forecasting.spec import Spec

PRIOR_FLOOR = 0.03  # Added to every prior weight, so that evidence can favour any component.
LEARNING_RATE = 0.5
MIN_HORIZONS = 5
MIN_SHARE = 0.02


class Auto(Blend):
    def untrained_weights(self, spec: Spec) -> Weights:
        rules = [name for name in spec.target.prior_weights if lookup(name).training == "rule"]
        return _prior(spec, rules)

    def fit_weights(self, spec: Spec, validation: Mapping[str, Predictions]) -> Weights:
        names = list(validation)
        rows = validation[names[0]]
        if len(rows) and not rows["actual"].any():
            # A flat validation period cannot rank the components, or vouch for the trees.
            return dict.fromkeys(names, 0.0) | self.untrained_weights(spec)
        prior = _prior(spec, names)
        # Overlapping targets count once.
        horizons = np.minimum(np.diff(rows["origin"]), spec.horizon).sum() / spec.horizon
        if horizons < MIN_HORIZONS:
            return prior

        errors = np.abs([table["forecast"] - table["actual"] for table in validation.values()])
        # All components miss a burst by the same vast amount, which would hide their differences.
        least = errors.min(axis=0)
        losses = (errors - least + np.minimum(least, rows["scale"])).mean(axis=1) + ROUNDING
        start = np.array([*prior.values()]) + PRIOR_FLOOR
        return _shares(names, start * (losses.min() / losses) ** (LEARNING_RATE * horizons))


def _prior(spec: Spec, names: Sequence[str]) -> Weights:
    return _shares(names, np.array([spec.target.prior_weights.get(each, 0) for each in names]))


def _shares(names: Sequence[str], weights: Floats) -> Weights:
    """Tiny weights are dropped: on a very steady series they would be most of the error."""
    kept = np.where(weights >= MIN_SHARE * weights.sum(), weights, 0)
    return dict(zip(names, (kept / kept.sum()).tolist(), strict=True))

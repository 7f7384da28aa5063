"""A series that is in no benchmark: which models serve it, and their errors on its own past."""

from collections.abc import Mapping

import numpy as np

from app.forecasting.data.design import Design
from app.forecasting.data.predictions import average, tabulate
from app.forecasting.data.series import Kind, Table
from app.forecasting.intervals import RECENT_ERRORS, USUALLY
from app.forecasting.models import auto as blend
from app.forecasting.models.registry import specs
from app.forecasting.training.fitted import Fitted


def auto_weights(kind: Kind) -> Mapping[str, float]:
    """Only the parts of `auto` that need no training, so that no other series has a say."""
    prior = blend.prior(kind, [name for name in blend.COMPONENTS if specs()[name].is_rule])
    return {name: weight for name, weight in prior.items() if weight}


def own_errors(design: Design, model: str) -> Table:
    """What `model` would have forecast lately. For any but a rule, `auto` stands in."""
    whole = Design.hourly(design.history, design.protocol, design.horizon)
    origins = whole.origins[whole.origins >= whole.origins[-1] - (USUALLY + 1) * design.horizon]
    recent = Design(design.history, design.protocol, design.horizon, origins[-RECENT_ERRORS:])
    is_rule = model in specs() and specs()[model].is_rule
    weights = {model: 1.0} if is_rule else auto_weights(design.series.kind)
    growths = [Fitted.train(name, {}, []).growth((recent, recent.usable)) for name in weights]
    return tabulate(
        recent, recent.usable, average(np.array([*weights.values()]), np.array(growths))
    )

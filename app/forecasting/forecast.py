"""`forecast`: the blend, the mean and the interval. Testing and serving both call it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import Predictions, average, tabulate
from app.forecasting.data.series import Series
from app.forecasting.intervals import DEFAULT_LEVEL, LONG_WINDOW, MAX_ERRORS, bounds
from app.forecasting.mean import expected_growth, mean_error
from app.forecasting.models.registry import BASELINES, DEFAULT_MODEL, find
from app.forecasting.total_yield.breakdown import Breakdown, break_down
from app.forecasting.total_yield.fall import fall_chance
from app.forecasting.total_yield.index import YieldIndex
from app.forecasting.total_yield.rule import YieldRule, total
from app.forecasting.training.fitted import Fitted
from app.times import DAY, Micros


@dataclass
class Component:
    model: str
    weight: float
    benchmark: int = 0
    artifact: str | None = None
    """The checksum of its artifact, if it needs one."""
    medians: Floats | None = None
    """Its log growth at each origin, once it has predicted."""
    drivers: Mapping[str, float] = field(default_factory=dict)
    fault: str | None = None
    """Why its artifact could not be used."""


@dataclass(frozen=True, eq=False)
class Forecaster:
    """One model, or an average of several, on one series."""

    models: Sequence[str]
    components: Sequence[Component]
    """The models themselves, with each blend replaced by its parts."""
    past: Predictions | None
    """Its out-of-sample predictions. None if no benchmark has tested it on this series."""
    scores: Mapping[str, Any] = field(default_factory=dict)


class Estimate(NamedTuple):
    """Log growth over the horizon, at each origin."""

    median: Floats
    mean: Floats
    lower: Floats
    upper: Floats
    fall_chance: Floats
    """A probability. NaN unless the target is total yield."""


@dataclass(frozen=True)
class Forecast:
    """An estimate from a series' newest observation, beside the reference's."""

    as_of: Micros
    price: float
    # The rest are log growth over the horizon, named as in `Predictions` and `Estimate`.
    scale: float
    previous: float
    median: float
    mean: float
    lower: float
    upper: float
    baseline: float
    baseline_lower: float
    baseline_upper: float


def forecast(
    design: Design, origins: Ints, forecasters: Sequence[Forecaster], level: float = DEFAULT_LEVEL
) -> list[Estimate]:
    """Several forecasters at once, since they share most of the work on the mean."""
    medians = np.array([_blend(each.components) for each in forecasters])
    means = expected_means(design, origins, medians)
    rows = tabulate(design.at(origins), np.arange(len(origins)), medians[0])
    estimates = []
    for each, median, mean in zip(forecasters, medians, means, strict=True):
        rows["forecast"] = median
        is_baseline = set(each.models) <= set(BASELINES)  # A baseline's mean is its median.
        past = past_predictions(design, each)
        lower, upper = bounds(past, rows, level)
        if design.spec.covariates and not all(map(_is_rule, each.models)):
            mean = median + mean_error(past, rows)  # Covariates overrule what past growth implies.
        chance = fall_chance(past, rows) if design.spec.target.has_parts else rows["fall_chance"]
        estimates.append(Estimate(median, median if is_baseline else mean, lower, upper, chance))
    return estimates


def forecast_newest(
    design: Design, forecaster: Forecaster, reference: Forecaster
) -> tuple[Forecast, Breakdown | None]:
    newest = design.at(design.series.times[-1:])
    own, baseline = forecast(design, newest.origins, [forecaster, reference])
    columns = own._asdict() | {"as_of": newest.origins, "price": newest.prices}
    columns |= {"scale": newest.scale, "previous": newest.previous, "baseline": baseline.median}
    columns |= {"baseline_lower": baseline.lower, "baseline_upper": baseline.upper}
    chance = columns.pop("fall_chance").item()
    made = Forecast(**{name: each.tolist()[0] for name, each in columns.items()})
    if not isinstance(index := design.history.cleaned, YieldIndex):
        return made, None
    return made, break_down(YieldRule.of(index, newest.origins, design.horizon), made.mean, chance)


def past_predictions(design: Design, forecaster: Forecaster) -> Predictions:
    """For an untested series, a replay on its own recent past, which no other series affects.

    Only a rule can be replayed without training. For any other model, the default stands in.
    """
    if forecaster.past is not None:
        return forecaster.past
    model, origins = forecaster.models[0], design.origins
    if design.spec.target.has_parts:  # Its distribution needs few errors, and its rule costs more.
        origins = origins[np.unique(origins // min(design.horizon, DAY), return_index=True)[1]]
    since = origins[-1] - (LONG_WINDOW + 1) * design.horizon
    recent = design.at(origins[origins >= since][-MAX_ERRORS:])
    recent = recent.at(recent.origins[recent.usable])
    fitted = Fitted.train(model if _is_rule(model) else DEFAULT_MODEL, {}, [])
    return tabulate(recent, recent.usable, fitted.growth((recent, recent.usable)))


def _is_rule(model: str) -> bool:
    return bool((entry := find(model)) and entry.training == "rule")


def _blend(components: Sequence[Component]) -> Floats:
    medians = np.array([each.medians for each in components])
    return average([each.weight for each in components], medians) if components[1:] else medians[0]


def expected_means(design: Design, origins: Ints, medians: Floats) -> Floats:
    """The mean log growth at each origin, for each row of medians."""
    if not design.spec.target.is_yield:
        return medians
    if design.spec.target.has_parts:
        means = medians + design.look_back(partial(_mean_less_median, design.horizon), origins)
        return np.where(medians < 0, means, np.maximum(means, 0))
    stretches = [
        expected_growth(known.cleaned, origins[rows], design.horizon, medians[:, rows])
        for known, rows in design.history.as_known(origins)
    ]
    return np.hstack(stretches)


def _mean_less_median(horizon: int, series: Series, origins: Ints) -> Floats:
    rule = YieldRule.of(series, origins, horizon)
    return total(rule.means) - rule.median

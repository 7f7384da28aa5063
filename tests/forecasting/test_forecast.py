import numpy as np
import pytest

from app.forecasting.data.design import Design
from app.forecasting.data.predictions import COLUMNS
from app.forecasting.data.series import Series
from app.forecasting.evaluation.scores import Run, score_series
from app.forecasting.forecast import Component, Forecaster, forecast, forecast_newest
from app.forecasting.intervals import bounds
from app.forecasting.spec import Spec
from app.forecasting.targets import VIRTUAL_PRICE
from app.forecasting.training.fitted import Fitted
from app.forecasting.training.local_models import evaluate
from app.times import DAY
from tests.support.server import pool

SPEC = Spec(VIRTUAL_PRICE)
POOL = Series.from_frame("pool", VIRTUAL_PRICE, pool())


def forecaster(design, weights, past=None):
    newest = design.at_newest()
    components = [
        Component(name, weight, medians=Fitted.train(name, {}, []).growth(newest))
        for name, weight in weights.items()
    ]
    return Forecaster([*weights], components, past)


def test_a_test_row_gets_the_median_mean_and_interval_that_would_have_been_served():
    design = Design.of(POOL, SPEC)
    tested = {name: evaluate(name, {}, design, 0, 1) for name in ("trailing_1d", "smoothing")}
    score_series(design, [Run(name, each.predictions, [each]) for name, each in tested.items()])
    table = tested["smoothing"].predictions
    for row in (table[at : at + 1] for at in (-40, -20, -2)):
        then = Design.of(POOL.until(row["origin"][0]), SPEC)
        known = table[table["known_at"] <= row["origin"][0]]
        own, reference = (
            forecaster(then, {"smoothing": 1}, known),
            forecaster(then, {"trailing_1d": 1}),
        )
        served, _ = forecast_newest(then, own, reference)
        in_test = np.concatenate(
            [row["forecast"], row["expected"], *bounds(table, row), row["previous"]]
        )
        assert (
            served.median,
            served.mean,
            served.lower,
            served.upper,
            served.baseline,
        ) == pytest.approx(in_test, rel=1e-9)


def test_a_blend_is_the_weighted_mean_price_and_a_baseline_expects_what_it_forecasts():
    design = Design.of(POOL, SPEC)
    blend = forecaster(design, {"no_change": 0.75, "trailing_1d": 0.25}, np.zeros(0, COLUMNS))
    (estimate,) = forecast(design, POOL.times[-1:], [blend])
    assert np.expm1(estimate.median) == pytest.approx(
        np.expm1(POOL.growth(POOL.times[-1:], DAY)) / 4
    )
    assert estimate.lower < estimate.median == estimate.mean < estimate.upper

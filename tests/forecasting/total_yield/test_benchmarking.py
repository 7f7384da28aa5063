import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import Invalid
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import tabulate
from app.forecasting.data.series import Series
from app.forecasting.forecast import Component, Estimate, Forecaster, forecast
from app.forecasting.models.registry import with_implied
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE, TOTAL_YIELD, VIRTUAL_PRICE
from app.forecasting.training.fitted import Fitted
from app.forecasting.training.global_models import evaluate_global
from app.times import DAY
from tests.forecasting.total_yield.histories import (
    benchmarked,
    board,
    design_of,
    served,
    simulated,
)
from tests.support.server import pool


def ragged(seed, priced):
    """Every column, with blanks, gaps, and for a price some losses."""
    random, frame = np.random.default_rng(seed), simulated(seed, 70)
    frame["time"] += DAY * random.choice([0, 2, 9], 70, p=[0.92, 0.05, 0.03]).cumsum()
    frame["staking_apy_pct"], frame["next_crv_apr_pct"] = random.uniform(1, 3, (2, 70))
    frame["crv_apr_pct"] = frame["reward_apr_pct"] / 2
    if priced:
        steps = frame["base_apy_pct"] / 36_500 - 0.02 * (random.random(70) < 0.03)
        frame["value"] = np.exp(steps.cumsum())
    optional = frame.columns.drop(["time", "base_apy_pct"])
    frame[optional] = frame[optional].mask(random.random((70, len(optional))) < 0.2)
    return frame


def published(frame, days, until):
    """The features, median, mean, interval and chance at each origin up to a time."""
    design, rule = design_of(frame, days), Fitted.train("smoothing", {}, [])
    past = tabulate(design, design.usable, rule.growth((design, design.usable)))
    at = np.flatnonzero(design.origins <= until)
    own = Component("smoothing", 1, medians=rule.growth((design, at)))
    (estimate,) = forecast(design, design.origins[at], [Forecaster(["smoothing"], [own], past)])
    return np.array([*estimate, *(each[at] for each in design.columns.values())])


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(10, 60), st.sampled_from([1, 7, 30]), st.booleans())
def test_rewriting_later_rows_moves_nothing_earlier(seed, cut, days, priced):
    frame, rewritten = ragged(seed, priced), ragged(seed + 1, priced)
    instant = frame["time"][cut]
    rewritten["time"] += instant - rewritten["time"][cut]
    rewritten[: cut + 1] = frame[: cut + 1]
    before, after = (published(each, days, instant) for each in (frame, rewritten))
    np.testing.assert_allclose(after, before, rtol=1e-9, atol=1e-12)
    assert np.isfinite(before[: len(Estimate._fields)]).all()


@pytest.mark.parametrize("days", [1, 30])
def test_a_test_row_gets_what_would_have_been_served(days):
    frame = simulated(0, 150)
    table, _ = benchmarked(design_of(frame, days, test_share=0.6))["smoothing"]
    row = table[-5]
    known = table[table["known_at"] <= row["origin"]]
    made, breakdown = served(frame[frame["time"] <= row["origin"]], days, past=known)
    in_test = row[["forecast", "expected", "fall_chance", "spread"]].tolist()
    assert (made.median, made.mean, breakdown.fall_chance, breakdown.spread) == pytest.approx(
        in_test, rel=1e-9
    )


def test_auto_is_tested_on_a_series_too_short_to_train_on_and_trees_are_refused():
    design = design_of(simulated(0, 100), 30, test_share=0.6)
    rules = [name for name in with_implied(["auto"], TOTAL_YIELD) if name != "auto"]
    for table, _ in benchmarked(design, rules).values():
        assert table["tested"].sum() == 38
    with pytest.raises(Invalid, match="10 observations before its test period"):
        benchmarked(design, ["xgboost"])
    assert evaluate_global("pooled_xgboost", {}, [design], 0, 1, 0) == {}


@pytest.mark.parametrize("target", [VIRTUAL_PRICE, TOTAL_YIELD, COIN_PRICE], ids=lambda t: t.name)
def test_every_target_is_scored_a_month_ahead_from_less_than_a_month_behind(target):
    frame, spec = pool(days=110, step=DAY), Spec(target, 30 * DAY, overrides={"test_share": 0.3})
    design = Design.of(Series.from_frame("pool", target, frame), spec)
    if target.has_parts:
        design = design_of(simulated(0, 110), 30, test_share=0.3)
    assert np.isfinite(design.previous[design.usable]).all()
    for row in board(benchmarked(design, ["smoothing", "xgboost", "arima"])).values():
        assert np.isfinite([row["mae"], row["width"], row["bias"]]).all()
        assert np.isfinite(row.get("brier", np.nan)) == target.has_parts

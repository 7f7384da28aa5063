import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.forecasting.data.design import Design
from app.forecasting.data.series import Series
from app.forecasting.evaluation.scores import Run, leaderboard_rows, score_series
from app.forecasting.evaluation.significance import Losses, compare
from app.forecasting.models.registry import BASELINES
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE
from app.forecasting.training import local_models
from app.times import DAY, HOUR


def leaderboard(steps):
    """Of the baselines on a six-hourly coin with these log changes."""
    series = Series("coin", COIN_PRICE, 6 * HOUR * np.arange(len(steps)), np.exp(np.cumsum(steps)))
    design = Design.of(series, Spec(COIN_PRICE))
    tested = {name: local_models.evaluate(name, {}, design, 0, 1) for name in BASELINES}
    runs = [Run(name, each.predictions, [each]) for name, each in tested.items()]
    return {row["model"]: row for row in leaderboard_rows(score_series(design, runs))}


def overlapping_errors(random, rows):
    """Absolute errors of 24-hour forecasts made every six hours."""
    return np.abs(np.convolve(random.standard_t(4, rows + 3), np.ones(4), "valid"))


def compared(model, reference, pools=1, models=1):
    losses = Losses.of(6 * HOUR * np.arange(len(model)), DAY, model, reference)
    return compare(1 - model.sum() / reference.sum(), [losses] * pools, models)


def test_on_random_walks_a_model_is_rarely_called_better():
    random = np.random.default_rng(0)
    boards = [leaderboard(random.normal(0, 0.01, 600)) for _ in range(100)]
    wins = [any(row["verdict"] == "better" for row in board.values()) for board in boards]
    assert np.mean(wins) <= 0.05


def test_a_planted_trend_gives_a_winner():
    rows = leaderboard(np.random.default_rng(0).normal(0.01, 0.01, 600))
    assert rows["trailing_7d"]["verdict"] == "better"
    assert rows["trailing_7d"]["skill_lower"] > 0


def test_equally_good_models_are_told_apart_about_one_time_in_twenty():
    random, found = np.random.default_rng(1), []
    for _ in range(400):
        model, reference = (overlapping_errors(random, 240) for _ in range(2))
        # Three pools that move as one are no more evidence than one pool.
        found.append(compared(model, reference, pools=3).verdict != "not distinguishable")
    assert 0.02 <= np.mean(found) <= 0.08


@given(st.integers(0, 10_000), st.floats(0.5, 1.5), st.integers(1, 20))
def test_the_interval_the_p_value_and_the_verdict_are_one_test(seed, ratio, models):
    random = np.random.default_rng(seed)
    model, reference = (overlapping_errors(random, 240) for _ in range(2))
    found = compared(ratio * model, reference, models=models)
    assert (found.verdict == "better") == (found.skill_lower > 0)
    assert (found.verdict == "worse") == (found.skill_upper < 0)
    assert (found.verdict == "not distinguishable") == (found.p_value >= 0.05)


def test_the_interval_holds_the_true_skill_about_nineteen_times_in_twenty():
    random = np.random.default_rng(2)
    trials = [
        compared(0.7 * overlapping_errors(random, 240), overlapping_errors(random, 240))
        for _ in range(400)
    ]
    assert 0.91 <= np.mean([each.skill_lower <= 0.3 <= each.skill_upper for each in trials]) <= 0.99


def test_the_correction_grows_with_the_number_of_models():
    random = np.random.default_rng(3)
    model, reference = 0.7 * overlapping_errors(random, 240), overlapping_errors(random, 240)
    one, three = (compared(model, reference, models=count) for count in (1, 3))
    assert three.p_value == pytest.approx(3 * one.p_value)
    assert three.skill_lower < one.skill_lower < one.skill_upper < three.skill_upper


def test_a_week_of_test_rows_is_too_short_to_tell():
    found = compared(np.zeros(28), np.ones(28))
    assert (found.verdict, found.skill_lower) == ("too short to tell", None)

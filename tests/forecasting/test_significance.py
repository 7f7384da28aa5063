import numpy as np
import pytest

from app.forecasting import pipeline
from app.forecasting.design import Design
from app.forecasting.models.registry import BASELINES
from app.forecasting.protocols import PROTOCOLS
from app.forecasting.series import DAY, HOUR, Series
from app.forecasting.significance import Evidence, Losses, verdicts, weigh
from app.forecasting.standings import Run, score_series, standings

STANDARD = PROTOCOLS["standard"]


def leaderboard(steps):
    """Of the baselines on a six-hourly coin with these log changes."""
    series = Series("coin", "coin", 6 * HOUR * np.arange(len(steps)), np.exp(np.cumsum(steps)))
    design = Design.of(series, STANDARD, DAY)
    tested = {name: pipeline.evaluate(name, {}, design, 0, 1) for name in BASELINES}
    runs = {name: [Run(each.predictions, [each.facts])] for name, each in tested.items()}
    scores = score_series(STANDARD, DAY, "no_change", runs)
    return {row["model"]: row for row in standings({name: [scores[name]] for name in scores})}


def overlapping_errors(random, rows):
    """Absolute errors of 24-hour forecasts made every six hours."""
    return np.abs(np.convolve(random.standard_t(4, rows + 3), np.ones(4), "valid"))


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
    random, origins = np.random.default_rng(1), 6 * HOUR * np.arange(240)
    found = []
    for _ in range(400):
        model, reference = (overlapping_errors(random, 240) for _ in range(2))
        # Three pools that move as one are no more evidence than one pool.
        found.append(weigh([Losses.of(origins, DAY, model, reference)] * 3).p_value < 0.05)
    assert 0.02 <= np.mean(found) <= 0.08


def test_the_correction_grows_with_the_number_of_models():
    lucky, plain = Evidence(0, 0, 0.02, leads=True), Evidence(0, 0, 0.6, leads=False)
    assert verdicts({"a": lucky, "b": plain})["a"] == ("better", 0.04)
    three = verdicts({"a": lucky, "b": plain, "c": None})
    assert three["a"] == ("not distinguishable", pytest.approx(0.06))


def test_a_week_of_test_rows_gives_no_verdict():
    origins = 6 * HOUR * np.arange(28)
    assert weigh([Losses.of(origins, DAY, np.zeros(28), np.ones(28))]) is None

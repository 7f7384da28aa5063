import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.forecasting.data.predictions import COLUMNS
from app.forecasting.intervals import LONG_WINDOW, MAX_ERRORS, bounds
from app.times import DAY


def table(errors, scale=1e-5):
    """Daily forecasts of one `scale` of growth, which miss by `errors` scales."""
    rows = np.zeros(len(errors), COLUMNS)
    rows["origin"] = DAY * np.arange(len(errors))
    rows["known_at"] = rows["origin"] + DAY
    rows["scale"] = rows["forecast"] = rows["previous"] = scale
    rows["actual"] = scale * (1 + np.asarray(errors))
    return rows


def covered(rows, level=0.9):
    lower, upper = bounds(rows, rows, level)
    return (lower <= rows["actual"]) & (rows["actual"] <= upper)


def skewed(count, seed=0):
    return np.random.default_rng(seed).lognormal(0, 0.8, count) - 1


@pytest.mark.parametrize(("level", "slack"), [(0.5, 0.02), (0.9, 0.01), (0.99, 0.004)])
def test_coverage_is_the_chosen_level(level, slack):
    assert covered(table(skewed(6_000)), level).mean() == pytest.approx(level, abs=slack)


@pytest.mark.parametrize("count", [8, 19, 30])
def test_a_short_history_keeps_its_coverage(count):
    hits = [covered(table(skewed(count + 1, seed)))[-1] for seed in range(600)]
    assert 0.86 <= np.mean(hits) <= 0.94


def test_nineteen_errors_give_their_extremes_at_ninety_percent():
    rows = table([-4, -3, *range(2, 19), 0])  # All are bad days, so none is less calm.
    lower, upper = bounds(rows, rows[-1:])
    assert (lower[0], upper[0]) == pytest.approx((-3e-5, 19e-5), rel=1e-5)


def test_bursts_stretch_only_the_upper_side():
    rows = table(skewed(500))
    lower, upper = bounds(rows, rows[-1:])
    assert upper[0] - 1e-5 > 2 * (1e-5 - lower[0])


def test_width_follows_the_regime_at_once():
    rows = table(skewed(1_000), np.repeat([1e-5, 1e-3], [800, 200]))
    width = np.subtract(*bounds(rows, rows))
    assert width[800] / width[799] == pytest.approx(100, rel=0.1)
    assert covered(rows)[800:].mean() > 0.85


def test_width_follows_the_latest_errors_until_they_are_stale():
    errors = np.random.default_rng(0).normal(0, 0.1, 400)
    calm, stormy = table(errors), table(errors * np.repeat([1, 5], [390, 10]))

    def width(history, days_later):
        row = history[-1:].copy()
        row["origin"] += days_later * DAY
        lower, upper = bounds(history, row)
        return upper - lower

    assert width(stormy, 0) > 1.7 * width(calm, 0)
    assert width(stormy, 30) == pytest.approx(width(calm, 30), rel=0.1)


def test_old_errors_are_forgotten():
    rows = table(np.concatenate([100 * skewed(300), skewed(MAX_ERRORS + LONG_WINDOW + 2)]))
    assert bounds(rows, rows)[1][-1] == pytest.approx(bounds(rows[300:], rows[-1:])[1][0])


def test_a_flat_spell_does_not_shrink_later_intervals():
    rows = table(skewed(400))
    for column in ("previous", "forecast", "actual"):
        rows[column][100:-1] = 0
    assert bounds(rows, rows[-1:])[1] == bounds(rows[:100], rows[-1:])[1]


def test_no_errors_give_a_wide_interval_and_a_dead_pool_a_point():
    lower, upper = bounds(table([]), table([0]))
    assert lower[0] < 0 < 2e-5 < upper[0] < 1e-4
    dead = table(np.zeros(50), scale=0)
    assert not np.any(bounds(dead, dead))


@given(st.lists(st.floats(-1e3, 1e3), max_size=60), st.floats(0.5, 0.98))
def test_intervals_are_finite_nested_and_hold_the_forecast(errors, level):
    rows = table(errors)
    (lower, upper), (lowest, highest) = bounds(rows, rows, level), bounds(rows, rows, 0.99)
    ordered = np.array([lowest, lower, rows["forecast"], upper, highest])
    assert np.isfinite(ordered).all()
    assert (np.diff(ordered, axis=0) >= -1e-15).all()


@given(st.integers(0, 59))
def test_an_error_counts_only_once_it_is_known(cut):
    rows = table(skewed(60))
    rewritten = rows.copy()
    rewritten["actual"][cut:] *= 50
    before, after = (np.array(bounds(each, each))[:, : cut + 1] for each in (rows, rewritten))
    np.testing.assert_array_equal(before, after)

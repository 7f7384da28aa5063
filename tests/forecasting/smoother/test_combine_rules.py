"""The smoother on each kind of yield, against repeating the last day."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.forecasting.data.series import Series
from app.forecasting.smoother.combine_rules import smoothed
from app.forecasting.targets import VIRTUAL_PRICE
from app.times import DAY, HOUR

START = 19_000 * DAY


def pool(steps, spacing=DAY):
    return Series(
        "pool", VIRTUAL_PRICE, START + spacing * np.arange(len(steps)), np.exp(np.cumsum(steps))
    )


def relative_error(steps, since=60):
    series = pool(steps)
    origins = series.times[since:-1]
    actual = series.growth(origins + DAY, DAY)
    error = np.abs(smoothed(series, origins, DAY).growth - actual).mean()
    return error / np.abs(series.growth(origins, DAY) - actual).mean()


def noise(size, count, seed=0):
    return np.random.default_rng(seed).lognormal(0, size, count)


def test_it_learns_the_weekend_dip():
    weekend = (START // DAY + np.arange(100) + 2) % 7 >= 5  # Each step ends a UTC day.
    assert relative_error(np.where(weekend, 1e-5, 4e-5) * noise(0.08, 100)) < 0.35


@pytest.mark.parametrize("hours", [19.2, 20, 28.8])
def test_it_learns_which_days_get_an_extra_update_or_none(hours):
    updates = np.diff((np.arange(121) * 24 + 1) // hours)
    assert relative_error(1e-4 * updates * noise(0.03, 120)) < 0.2


def test_it_follows_a_smooth_rate_around_its_turns():
    assert relative_error(1e-4 * (2 + np.sin(np.arange(150) / 6))) < 0.5


def test_a_rate_that_is_reset_is_carried_on_from_its_first_day():
    series = pool(np.repeat([1e-4, 1.5e-4, 0.8e-4], 30))
    growth = smoothed(series, series.times[[30, 60]], DAY).growth
    np.testing.assert_allclose(growth, [1.5e-4, 0.8e-4], rtol=1e-6)


def test_a_storm_is_soon_forgotten_once_the_rate_is_calm_again():
    def after_a_storm(seed):
        steps = 1e-4 * np.cumprod(noise(0.015, 100, seed))
        steps[55:65] *= 1 + noise(0.7, 10, seed)
        return relative_error(steps, since=72)

    assert np.mean([after_a_storm(seed) for seed in range(5)]) < 1.25


@settings(max_examples=25, deadline=None)
@given(
    st.lists(st.sampled_from([0, 0, 1e-7, 1e-4, -1e-3]), min_size=2, max_size=90),
    st.sampled_from([6, 24, 60, 168]),
    st.data(),
)
def test_it_is_finite_and_reads_nothing_after_the_origin(steps, hours, data):
    def forecasts(series):
        growth, spread, rules = smoothed(series, series.times, hours * HOUR)
        return np.column_stack([growth, spread, *rules.values()])

    known = data.draw(st.integers(1, len(steps)))
    whole = forecasts(pool(steps))
    assert np.isfinite(whole).all()
    np.testing.assert_array_equal(whole[:known], forecasts(pool(steps[:known])))

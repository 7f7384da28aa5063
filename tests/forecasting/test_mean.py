import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.forecasting.data.series import Series
from app.forecasting.mean import expected_growth
from app.forecasting.smoother.combine_rules import smoothed
from app.forecasting.targets import VIRTUAL_PRICE
from app.times import DAY, HOUR


def pool(steps, spacing=DAY):
    return Series("pool", VIRTUAL_PRICE, spacing * np.arange(len(steps)), np.exp(np.cumsum(steps)))


def expected(series, horizon=DAY, since=14 * DAY):
    origins = series.times[series.times >= since]
    return expected_growth(series, origins, horizon, smoothed(series, origins, horizon).growth)


@pytest.mark.parametrize("hours", [6, 24, 168])
@pytest.mark.parametrize("per_day", [1, 4])
def test_yield_every_third_day_is_expected_at_its_average(hours, per_day):
    steps = 3e-4 * (np.arange(80 * per_day) % (3 * per_day) == 1)
    growth = expected(pool(steps, DAY // per_day), hours * HOUR)
    np.testing.assert_allclose(growth, 1e-4 * hours / 24, rtol=1e-6)


@pytest.mark.parametrize("rate", [0, 1e-7, -1e-5])
def test_a_steady_rate_is_expected_exactly(rate):
    np.testing.assert_allclose(expected(pool(np.full(60, rate))), rate, rtol=1e-6)


@pytest.mark.parametrize("rate", [0, 1e-7])
@pytest.mark.parametrize("spacing", [DAY, 5 * HOUR])
def test_a_lone_jump_is_no_rate_whatever_the_forecast(rate, spacing):
    steps = np.full(300, rate * spacing / DAY)
    steps[150] = 0.01
    series = pool(steps, spacing)
    origins = series.times[100:]
    growth = expected_growth(series, origins, DAY, series.growth(origins, DAY))
    assert np.abs(growth).max() <= 5 * rate


def test_yield_fades_once_a_pool_stops():
    growth = expected(pool(np.repeat([1e-4, 0], [60, 50])))
    assert growth[-30] < 2e-5
    assert growth[-1] == 0


def test_bursty_yield_is_expected_at_its_mean_not_its_median():
    series = pool(1e-5 * np.random.default_rng(0).lognormal(0, 1, 3_000))
    origins = series.times[14:-1]
    actual, growth = series.growth(origins + DAY, DAY), expected(series)[:-1]
    assert growth.mean() == pytest.approx(actual.mean(), rel=0.05)
    assert smoothed(series, origins, DAY).growth.mean() < 0.8 * actual.mean()
    last_week = series.growth(origins, 7 * DAY) / 7
    assert np.mean((growth - actual) ** 2) < np.mean((last_week - actual) ** 2)


@given(st.lists(st.sampled_from([0, 0, 1e-7, 1e-4, -1e-3]), min_size=2, max_size=70), st.data())
def test_it_is_finite_and_reads_nothing_after_the_origin(steps, data):
    known = data.draw(st.integers(1, len(steps)))
    whole = expected(pool(steps), since=0)
    assert np.isfinite(whole).all()
    np.testing.assert_array_equal(whole[:known], expected(pool(steps[:known]), since=0))

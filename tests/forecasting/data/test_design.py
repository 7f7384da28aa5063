"""Time is time, not rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.forecasting.data.design import Design
from app.forecasting.data.folds import split
from app.forecasting.data.series import Series
from app.forecasting.protocols import protocol_named
from app.forecasting.spec import Spec
from app.forecasting.targets import VIRTUAL_PRICE
from app.times import DAY, HOUR
from tests.support.server import pool

MINUTE = HOUR // 60


def hourly(hours):
    hours = np.array(hours)
    return Series("pool", VIRTUAL_PRICE, HOUR * hours, np.exp(1e-6 * hours))


def test_a_look_back_interpolates_over_a_missing_hour():
    series = hourly([0, 1, 3, 4])
    assert series.growth(series.times[2:], HOUR) == pytest.approx([1e-6, 1e-6])
    assert np.isnan(series.growth(series.times[:1], HOUR)).all()


def test_a_target_is_unknown_inside_a_long_gap_and_past_the_end():
    series = hourly([0, 6, 12, 30, 36, 42, 100, 106])
    growth, known_at = series.outcomes(HOUR * np.array([0, 6, 30, 100]), DAY)
    assert growth[:2] == pytest.approx([24e-6, 24e-6])
    assert (known_at[:2] // HOUR).tolist() == [30, 30]
    assert np.isnan(growth[2:]).all()


@given(st.integers(0, 1000), st.integers(1, 4), st.sampled_from([6, 24, 72]))
def test_no_training_target_is_known_after_the_first_test_origin(seed, folds, hours):
    steps = np.random.default_rng(seed).integers(5, 600, 500)
    series = Series(
        "pool", VIRTUAL_PRICE, MINUTE * np.cumsum(steps), np.exp(1e-5 * np.cumsum(steps))
    )
    design = Design.of(series, Spec(VIRTUAL_PRICE, hours * HOUR))
    for number in range(folds):
        fold = split(design, number, folds)
        for rows, later in ((fold.train, fold.test), (fold.before_validation, fold.validation)):
            behind = np.searchsorted(series.times, design.origins[rows] + hours * HOUR)
            assert series.times[behind].max() <= design.origins[later].min()


@pytest.mark.parametrize("protocol", ["standard", "curve-paper"])
@pytest.mark.parametrize("column", ["volume", "apy", "supply", "first_balance"])
def test_each_optional_column_feeds_the_features(protocol, column):
    def features(frame):
        design = Design.of(
            Series.from_frame("pool", VIRTUAL_PRICE, frame),
            Spec(VIRTUAL_PRICE, DAY, protocol_named(protocol)),
        )
        return np.nan_to_num(np.array(list(design.columns.values())))

    frame = pool()
    assert (features(frame) != features(frame.drop(columns=column))).any()

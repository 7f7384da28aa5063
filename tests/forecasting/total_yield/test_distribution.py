import numpy as np
import pytest

from app.forecasting.data.predictions import scored_rows
from app.forecasting.intervals import bounds
from app.forecasting.total_yield.fall import FALL, fall_chance, fell
from tests.forecasting.total_yield.histories import (
    benchmarked,
    board,
    design_of,
    history,
    served,
    simulated,
)


@pytest.fixture(scope="module")
def results():
    return [benchmarked(design_of(simulated(seed, 300), 7, test_share=0.6)) for seed in range(8)]


def test_intervals_means_and_chances_are_calibrated(results):
    row = board(*results)["smoothing"]
    tested = np.concatenate([scored_rows(each["smoothing"][0]) for each in results])
    assert 0.85 < row["coverage"] < 0.97  # Its tails are thinner than real ones.
    assert tested["expected"].sum() == pytest.approx(tested["actual"].sum(), rel=0.1)
    assert tested["fall_chance"].mean() == pytest.approx(row["fall_rate"], abs=0.04)
    assert row["fall_rate"] == pytest.approx(fell(tested).mean())
    assert row["brier_skill"] == 1 - row["brier"] / (row["fall_rate"] * (1 - row["fall_rate"]))
    assert row["brier_skill"] > 0.15


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_the_chance_of_a_fall_agrees_with_the_interval_at_any_level(results, level):
    table, _ = results[0]["smoothing"]
    rows = scored_rows(table)
    (lower, upper), threshold = bounds(table, rows, level), (1 - FALL) * rows["today"]
    assert ((lower >= 0) & (lower < rows["forecast"]) & (rows["forecast"] < upper)).all()
    np.testing.assert_array_equal(rows["fall_chance"] < (1 - level) / 2, threshold < lower)
    np.testing.assert_array_equal(rows["fall_chance"] > 0.5, threshold > rows["forecast"])
    np.testing.assert_array_equal(rows["fall_chance"] > (1 + level) / 2, threshold > upper)


def test_a_models_own_errors_set_the_width_once_there_are_enough(results):
    table, _ = results[0]["smoothing"]
    wild = table.copy()
    wild["actual"] *= np.resize([0.3, 3], len(wild))
    usual, wider = (np.ptp(bounds(each, table[-1:])) for each in (table, wild))
    assert wider > 2 * usual
    assert fall_chance(wild, table[:1]) == fall_chance(table[:0], table[:1])


def test_a_pool_that_pays_nothing_cannot_fall_and_has_no_brier_skill():
    idle = history(80, base_apy_pct=0, reward_apr_pct=0)
    made, breakdown = served(idle, 7)
    assert made.lower == made.mean == breakdown.fall_chance == 0
    assert board(benchmarked(design_of(idle, 7)))["smoothing"]["brier_skill"] is None

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.forecasting.data.predictions import COLUMNS
from app.forecasting.models.auto import COMPONENTS, blend_fold, fit_weights, prior
from app.times import DAY, HOUR


def components(count, best, step=DAY, gap=1.3):
    """Every component's errors are `gap` times those of the `best`."""
    rows = np.zeros(count, COLUMNS)
    rows["origin"], rows["scale"], rows["actual"] = step * np.arange(count), 1e-4, 1e-4
    tables = {name: rows.copy() for name in COMPONENTS}
    for name, table in tables.items():
        table["forecast"] = 1e-4 + 2e-5 * (1 if name == best else gap)
    return tables


@given(
    st.sampled_from(["pool", "coin"]),
    st.lists(st.sampled_from([*COMPONENTS, "trailing_1d"]), min_size=1, unique=True),
)
def test_the_prior_shares_out_one_among_whatever_is_available(kind, available):
    weights = prior(kind, available)
    assert list(weights) == available
    assert sum(weights.values()) == pytest.approx(1)
    assert min(weights.values()) >= 0
    assert len(available) == 1 or not weights.get("trailing_1d")


def test_coins_start_from_no_change_and_pools_from_the_models():
    assert prior("coin", COMPONENTS)["no_change"] >= 0.9
    assert prior("pool", COMPONENTS)["no_change"] == 0


@pytest.mark.parametrize("count", [0, 1, 4])
def test_thin_evidence_leaves_the_prior(count):
    assert fit_weights("pool", DAY, components(count, "median_7d")) == prior("pool", COMPONENTS)


def test_weight_moves_with_independent_days_not_with_rows():
    def weight(count, step):
        return fit_weights("pool", DAY, components(count, "median_7d", step))["median_7d"]

    assert weight(11, DAY) == pytest.approx(weight(241, HOUR))
    assert weight(11, DAY) < 0.2 < 0.95 < weight(241, DAY)


def test_one_burst_does_not_hide_the_best_component():
    tables = components(100, "xgboost")
    for table in tables.values():
        table["actual"][50] = -1
    assert fit_weights("pool", DAY, tables)["xgboost"] > 0.95


def test_a_flat_validation_period_gives_no_weight_to_trees():
    tables = components(50, "xgboost")
    for table in tables.values():
        table["actual"] = table["forecast"] = 0
    assert fit_weights("pool", DAY, tables)["smoothing"] == 1


def test_test_rows_never_move_the_weights():
    tables = components(60, "smoothing")
    for table in tables.values():
        table["tested"][30:] = True
    _, before = blend_fold("pool", DAY, tables)
    tables["no_change"]["forecast"][30:] = 1e-4
    blended, after = blend_fold("pool", DAY, tables)
    assert before == after
    mean = sum(weight * tables[name]["forecast"] for name, weight in after.items())
    np.testing.assert_allclose(blended["forecast"], mean, rtol=1e-5)

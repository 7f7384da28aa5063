import numpy as np
import pytest

from app.forecasting.data.predictions import COLUMNS
from app.forecasting.models.auto import Auto
from app.forecasting.models.registry import lookup
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE, VIRTUAL_PRICE
from app.forecasting.training.blends import evaluate_blend
from app.forecasting.training.local_models import Evaluation
from app.times import DAY, HOUR

POOL = Spec(VIRTUAL_PRICE)
COMPONENTS = lookup("auto").components


def blend(tables):
    timings = {"training_seconds": 0, "inference_seconds": 0}
    tested = {name: Evaluation(table, {}, timings) for name, table in tables.items()}
    blended = evaluate_blend("auto", POOL, tested)
    return blended.predictions, blended.settings["weights"]


def components(count, best, step=DAY, gap=1.3):
    """Every component's errors are `gap` times those of the `best`."""
    rows = np.zeros(count, COLUMNS)
    rows["origin"], rows["scale"], rows["actual"] = step * np.arange(count), 1e-4, 1e-4
    tables = {name: rows.copy() for name in COMPONENTS}
    for name, table in tables.items():
        table["forecast"] = 1e-4 + 2e-5 * (1 if name == best else gap)
    return tables


def test_an_untested_series_gets_the_prior_of_the_rules_alone():
    assert Auto().untrained_weights(POOL) == {"smoothing": 1}
    assert Auto().untrained_weights(Spec(COIN_PRICE))["no_change"] == pytest.approx(0.9 / 0.95)


@pytest.mark.parametrize("count", [0, 1, 4])
def test_thin_evidence_leaves_the_prior(count):
    assert (
        Auto().fit_weights(POOL, components(count, "median_7d"))
        == dict.fromkeys(COMPONENTS, 0) | VIRTUAL_PRICE.prior_weights
    )


def test_weight_moves_with_independent_days_not_with_rows():
    def weight(count, step):
        return Auto().fit_weights(POOL, components(count, "median_7d", step))["median_7d"]

    assert weight(11, DAY) == pytest.approx(weight(241, HOUR))
    assert weight(11, DAY) < 0.2 < 0.95 < weight(241, DAY)


def test_one_burst_does_not_hide_the_best_component():
    tables = components(100, "xgboost")
    for table in tables.values():
        table["actual"][50] = -1
    assert Auto().fit_weights(POOL, tables)["xgboost"] > 0.95


def test_a_flat_validation_period_gives_no_weight_to_trees():
    tables = components(50, "xgboost")
    for table in tables.values():
        table["actual"] = table["forecast"] = 0
    assert Auto().fit_weights(POOL, tables)["smoothing"] == 1


def test_test_rows_never_move_the_weights():
    tables = components(60, "smoothing")
    for table in tables.values():
        table["tested"][30:] = True
    _, before = blend(tables)
    tables["no_change"]["forecast"][30:] = 1e-4
    blended, after = blend(tables)
    assert before == after
    mean = sum(weight * tables[name]["forecast"] for name, weight in after.items())
    np.testing.assert_allclose(blended["forecast"], mean, rtol=1e-5)

import json
import sys
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.tsa.arima.model import ARIMA

from app.forecasting.data.design import Design
from app.forecasting.data.folds import MIN_TRAINING_ROWS
from app.forecasting.data.rows import Rows, Scaler
from app.forecasting.models.arima import MEMORY, WEIGHTS_FILE, Arima
from app.forecasting.models.checks import planted_series
from app.forecasting.models.forest import RandomForest
from app.forecasting.models.knn_svr import NearestNeighbours, SupportVectors
from app.forecasting.protocols import ProtocolName, protocol_named
from app.forecasting.protocols.standard import STANDARD
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE
from app.forecasting.training.fitted import Fitted
from app.times import DAY, HOUR

MODELS = ["random_forest", "knn", "svr", "arima", "qnn", "qsvm_qnn"]


def rows_of(series, protocol="crypto-paper"):
    design = Design.of(series, Spec(COIN_PRICE, DAY, protocol_named(protocol)))
    parts = [(design, design.usable)]
    return Rows(parts, Scaler.fit(parts))


@pytest.fixture(scope="module")
def rows():
    return rows_of(planted_series(0, days=300))


@pytest.mark.parametrize(
    "protocol", [*map(protocol_named, get_args(ProtocolName))], ids=get_args(ProtocolName)
)
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("horizon", [HOUR, 30 * DAY], ids=["hour", "month"])
def test_the_fewest_rows_are_enough(name, protocol, horizon):
    design = Design.of(planted_series(1, days=90), Spec(COIN_PRICE, horizon, protocol))
    train, test = np.split(design.usable, [MIN_TRAINING_ROWS])
    settings = {**protocol.presets.get(name, {})}
    settings |= {"random_forest": {"trees": 5}, "qnn": {"epochs": 5}}.get(name, {})
    growth = Fitted.train(name, settings, [(design, train)]).growth((design, test))
    assert np.abs(growth).max() < 0.05


@pytest.mark.parametrize("name", MODELS)
def test_one_jump_is_not_taken_for_a_rate(name):
    series = planted_series(0, days=120)
    series = replace(series, values=np.where(np.arange(120) < 110, 1.0, 1.01))
    design = Design.of(series, Spec(COIN_PRICE, DAY, STANDARD))
    fitted = Fitted.train(name, {}, [(design, design.usable)])
    assert np.abs(fitted.growth((design, np.arange(112, 120)))).max() < 0.002


def test_drivers_add_up_to_the_forests_prediction(rows):
    forest = RandomForest(trees=20)
    forest.fit(rows)
    drivers = forest.drivers(rows)
    roots = np.mean([tree.tree_.value[0, 0, 0] for tree in forest._estimator.estimators_])
    np.testing.assert_allclose(roots + drivers.sum(axis=1), forest.predict(rows), atol=1e-12)
    assert rows.names[np.abs(drivers).mean(axis=0).argmax()] == "difference_0d_ago"


def test_a_forests_size_is_bounded_by_its_sample(rows):
    forest = RandomForest(trees=5, min_leaf_rows=1, rows_per_tree=20)
    forest.fit(rows)
    assert max(tree.get_n_leaves() for tree in forest._estimator.estimators_) <= 20


@pytest.mark.parametrize("kind", [NearestNeighbours, SupportVectors])
def test_only_the_newest_rows_are_kept(rows, kind):
    ((design, at),) = rows.parts
    capped, newest = kind(max_rows=50), kind()
    capped.fit(rows)
    newest.fit(Rows([(design, at[-50:])], rows.scaler))
    np.testing.assert_array_equal(capped.predict(rows), newest.predict(rows))


@pytest.mark.parametrize(
    "order", [(1, 0, 2), (2, 0, 0), (0, 0, 1), (0, 0, 0), (1, 1, 1), (0, 2, 1)]
)
def test_arima_equals_statsmodels_one_step_forecasts(rows, order):
    model = Arima(**dict(zip("pdq", order, strict=True)))
    model.fit(rows)
    saved = json.loads(model.save()[WEIGHTS_FILE])
    assert (len(saved["ar"]), len(saved["ma"])) == (order[0], order[2])
    parameters = [saved["mean"]] * (order[1] == 0) + saved["ar"] + saved["ma"] + [1.0]
    pasts, ours = rows.past(MEMORY), model.predict(rows)
    for row in (0, 20, 100, -1):  # The first two have less than a full memory behind them.
        known = pasts[row][~np.isnan(pasts[row])]
        theirs = ARIMA(known, order=order).filter(parameters, cov_type="none").forecast()
        assert ours[row] == pytest.approx(theirs[0], abs=1e-6)


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_arima_recovers_a_planted_coefficient(seed):
    model = Arima(p=1, d=0, q=0)
    model.fit(rows_of(planted_series(seed)))
    assert json.loads(model.save()[WEIGHTS_FILE])["ar"] == pytest.approx([-0.9], abs=0.07)


def test_a_loaded_arima_needs_no_statsmodels(rows, monkeypatch):
    trained, loaded = Arima(), Arima()
    trained.fit(rows)
    for module in [each for each in sys.modules if each.startswith("statsmodels")]:
        monkeypatch.setitem(sys.modules, module, None)  # Importing it now raises.
    loaded.load(trained.save())
    np.testing.assert_array_equal(loaded.predict(rows), trained.predict(rows))

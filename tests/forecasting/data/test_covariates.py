from dataclasses import replace

import numpy as np
import pytest

from app.forecasting.data.covariates import Readings, covariate_column
from app.forecasting.data.design import Design
from app.forecasting.data.series import Series
from app.forecasting.spec import Spec
from app.forecasting.targets import VIRTUAL_PRICE
from app.forecasting.training.fitted import Fitted
from app.forecasting.training.local_models import evaluate, refit
from app.times import DAY, HOUR
from tests.support.drivers import planted

DAILY = Readings(DAY * np.arange(1, 5), np.arange(1.0, 5))


def design(covariate, covariates=("eth",)):
    prices = planted()["virtual_price"].to_numpy()
    extras = {covariate_column("eth"): np.asarray(covariate)}
    series = Series("pool", VIRTUAL_PRICE, DAY * np.arange(len(prices)), prices, extras)
    return Design.of(series, Spec(VIRTUAL_PRICE, covariates=covariates))


def test_a_value_holds_from_its_time_until_it_expires():
    origins = HOUR * np.array([23, 24, 47, 48, 7 * 24, 7 * 24 + 1])
    np.testing.assert_equal(DAILY.known_at(origins), [np.nan, 1, 1, 2, 4, np.nan])


@pytest.mark.parametrize(
    ("step", "from_candles", "known"), [(DAY, False, 2), (DAY, True, 3), (HOUR, True, 2)]
)
def test_a_candle_is_known_once_it_has_closed(step, from_candles, known):
    origins = np.arange(0, 3 * DAY + 1, step)
    assert DAILY._replace(candles=True).known_at(origins, from_candles)[-1] == known


def test_a_covariate_gives_features_only_if_named_and_only_from_earlier_rows():
    eth = planted()["eth"]
    assert not [name for name in design(eth, ()).columns if "eth" in name]
    before, after = design(eth).columns, design(eth.where(eth.index < 100, -1.0)).columns
    for name in before:
        np.testing.assert_equal(before[name][:100], after[name][:100])
        assert name.startswith("covariate_") != np.allclose(before[name], after[name], 0, 0, True)


def test_a_useless_covariate_leaves_the_usual_trees():
    tested = evaluate("xgboost", {}, design(planted(seed=1)["eth"]), 0, 1)
    assert tested.settings["covariate_fit"] == "plain"


@pytest.mark.parametrize("fit", ["fast", "linear", "log"])
def test_each_fit_is_saved_whole_and_credits_the_driver(fit):
    driven = design(planted()["eth"])
    fitted = refit("xgboost", {"covariate_fit": fit}, driven)
    row = (driven, np.array([np.nanargmax(driven.columns["covariate_eth_return"])]))
    assert Fitted.load(fitted.save()).growth(row) == fitted.growth(row)
    effects = {name: each for name, each in fitted.drivers(row).items() if name != "smoothed"}
    assert max(effects, key=effects.get).startswith("covariate_eth_")


def test_a_series_without_the_column_has_blank_features():
    whole = design(planted()["eth"])
    lacking = Design.of(replace(whole.series, extras={}), whole.spec)
    assert np.isnan(lacking.columns["covariate_eth_level"]).all()

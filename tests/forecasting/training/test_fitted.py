"""The classical and quantum models, trained on the least and the oddest data."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from app.forecasting.data.design import Design
from app.forecasting.data.folds import MIN_TRAINING_ROWS
from app.forecasting.models.checks import planted_series
from app.forecasting.protocols import ProtocolName, protocol_named
from app.forecasting.protocols.standard import STANDARD
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE
from app.forecasting.training.fitted import Fitted
from app.times import DAY, HOUR

MODELS = ["random_forest", "knn", "svr", "arima", "qnn", "qsvm_qnn"]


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

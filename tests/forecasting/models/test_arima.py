import json
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.tsa.arima.model import ARIMA

from app.forecasting.models.arima import MEMORY, WEIGHTS_FILE, Arima
from app.forecasting.models.checks import planted_series
from tests.forecasting.models.planted import rows_of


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

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from app.forecasting.models import checks
from app.forecasting.models.estimator import Estimator
from app.forecasting.models.registry import ModelEntry, all_models, lookup
from app.forecasting.protocols.crypto_paper import CRYPTO_PAPER
from app.forecasting.protocols.standard import STANDARD
from app.times import DAY

INSTALLED = [name for name, spec in all_models().items() if spec.installed]
CRYPTO_MODELS = ["arima", "knn", "svr", "random_forest", "lstm", "gru", "lstm_gru", "tcn", "tft"]
CHRONOS_CONTEXT = 112


@pytest.fixture(autouse=True)
def unpadded_chronos(monkeypatch):
    """The checks' pools have 110 rows. A longer context adds only padding, and most of the time."""
    monkeypatch.setitem(STANDARD.presets, "chronos", {"context": CHRONOS_CONTEXT})


@pytest.mark.parametrize("check", checks.CHECKS, ids=lambda check: check.__name__)
@pytest.mark.parametrize("name", INSTALLED)
def test_every_model_keeps_the_contract(name, check):
    check(name)


@pytest.mark.skipif("chronos" not in INSTALLED, reason="needs the chronos extra")
def test_the_padding_of_chronos_default_context_changes_no_forecast():
    series, model = checks.planted_series(0, days=110), lookup("chronos").load()
    padded, unpadded = (
        each.growth(series, series.times[-2:], DAY)
        for each in (model(), model(context=CHRONOS_CONTEXT))
    )
    np.testing.assert_allclose(unpadded, padded, rtol=1e-3)


@pytest.mark.parametrize("name", CRYPTO_MODELS)
def test_the_crypto_papers_settings_learn_a_planted_signal(name):
    assert name in CRYPTO_PAPER.presets
    checks.learns_a_planted_signal(name, CRYPTO_PAPER)


@dataclass(kw_only=True)
class Sound(Estimator):
    alpha: float = 1.0

    def build(self, rows):
        return Ridge(self.alpha)


class Unseeded(Sound):
    def build(self, rows):
        return Ridge(np.random.default_rng().uniform(1, 2))


class Forgetful(Sound):
    bias = 0.0

    def fit(self, rows, validation=None):
        super().fit(rows)
        self.bias = 0.1

    def predict(self, rows):
        return super().predict(rows) + self.bias


class Leaky(Sound):
    def predict(self, rows):
        return super().predict(rows) + 0.01 * np.nan_to_num(rows.target)


class Sociable(Sound):
    def predict(self, rows):
        predictions = super().predict(rows)
        return (predictions + predictions[0]) / 2


class Constant(Sound):
    def predict(self, rows):
        return np.zeros(len(rows))


@pytest.fixture
def register(monkeypatch):
    def register(model):
        monkeypatch.setitem(
            all_models(), "plug_in", ModelEntry(f"{__name__}:{model.__name__}", "A plug-in")
        )
        return "plug_in"

    return register


def test_a_wrapped_regressor_passes(register):
    checks.check_model(register(Sound))


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        (Unseeded, "same seed"),
        (Forgetful, "save and load"),
        (Leaky, "read `rows.target`"),
        (Sociable, "other rows were taken away"),
        (Constant, "did not learn"),
    ],
)
def test_a_faulty_model_is_caught(register, model, complaint):
    with pytest.raises(AssertionError, match=complaint):
        checks.check_model(register(model))


def test_an_unregistered_name_lists_the_registered():
    with pytest.raises(AssertionError, match=r"not registered.*xgboost"):
        checks.check_model("missing")

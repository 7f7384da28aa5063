from dataclasses import dataclass
from typing import get_args

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from app.forecasting.models import checks
from app.forecasting.models.estimator import Estimator
from app.forecasting.models.registry import ModelEntry, all_models, lookup
from app.forecasting.protocols import ProtocolName, protocol_named
from app.forecasting.protocols.crypto_paper import CRYPTO_PAPER

INSTALLED = [name for name, spec in all_models().items() if spec.installed]
CRYPTO_MODELS = ["arima", "knn", "svr", "random_forest", "lstm", "gru", "lstm_gru", "tcn", "tft"]


@pytest.mark.parametrize("check", checks.CHECKS, ids=lambda check: check.__name__)
@pytest.mark.parametrize("name", INSTALLED)
def test_every_model_keeps_the_contract(name, check):
    check(name)


@pytest.mark.parametrize("name", CRYPTO_MODELS)
def test_the_crypto_papers_settings_learn_a_planted_signal(name):
    assert name in CRYPTO_PAPER.presets
    checks.learns_a_planted_signal(name, CRYPTO_PAPER)


@pytest.mark.parametrize(
    "protocol", [*map(protocol_named, get_args(ProtocolName))], ids=get_args(ProtocolName)
)
def test_presets_and_grids_name_real_settings(protocol):
    for name, preset in protocol.presets.items():
        model = lookup(name).load()(**preset)
        for setting, values in protocol.grids.get(name, {}).items():
            assert values[0] == getattr(model, setting)
    assert set(protocol.grids) <= set(protocol.presets)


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

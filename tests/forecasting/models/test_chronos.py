"""The code around Chronos-2, with a tiny untrained network in place of the 480 MB download."""

import numpy as np
import pytest

from app.errors import SourceFailed
from app.forecasting.data.design import Design
from app.forecasting.data.series import Series
from app.forecasting.spec import Spec
from app.forecasting.targets import VIRTUAL_PRICE
from app.forecasting.training.fitted import Fitted
from app.times import DAY, HOUR

pytest.importorskip("chronos")

import torch
from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model, Chronos2Pipeline

from app.forecasting.models import chronos

STEPS = 1e-5 * np.random.default_rng(0).lognormal(size=120)


@pytest.fixture
def tiny(monkeypatch):
    torch.manual_seed(0)
    patches = dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], 16)
    deciles = [each / 10 for each in range(1, 10)]
    options = {"context_length": 512, "quantiles": deciles, "use_reg_token": True}
    options["max_output_patches"] = 2
    config = Chronos2CoreConfig(
        d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2, chronos_config=patches | options
    )
    network = Chronos2Pipeline(Chronos2Model(config).eval())
    monkeypatch.setattr(chronos, "pipeline", lambda: network)


def forecast(steps, horizon=DAY, price=1.0):
    times = 6 * HOUR * np.arange(len(steps))
    series = Series("pool", VIRTUAL_PRICE, times, price * np.exp(np.cumsum(steps)))
    rows = (Design.of(series, Spec(VIRTUAL_PRICE, horizon)), np.arange(28, len(steps)))
    return Fitted.train("chronos", {}, []).growth(rows)


@pytest.mark.parametrize("hours", [6, 24, 168, 720])
@pytest.mark.parametrize("rate", [0, 1e-7])
def test_steady_growth_survives_float32(tiny, hours, rate):
    growth = forecast(np.full(60, rate), hours * HOUR, price=1.039838639)
    np.testing.assert_allclose(growth, rate * hours / 6, rtol=1e-6)


def test_it_reads_growth_and_not_the_price(tiny):
    growth = forecast(STEPS)
    assert np.ptp(growth) > 0
    np.testing.assert_allclose(forecast(10 * STEPS, price=5e4) / 10, growth, atol=1e-9)


def test_later_rows_change_nothing(tiny):
    rewritten = np.concatenate([STEPS[:70], -50 * STEPS[70:]])
    np.testing.assert_array_equal(forecast(rewritten)[:42], forecast(STEPS)[:42])


def test_other_weights_are_refused(monkeypatch, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    monkeypatch.setattr(chronos, "snapshot_download", lambda *_, **__: tmp_path)
    with pytest.raises(SourceFailed, match="not those of amazon/chronos-2"):
        chronos.pipeline.__wrapped__()

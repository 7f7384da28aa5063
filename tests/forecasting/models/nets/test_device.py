"""The choice of device. A GPU that cannot be used is played by torch's word that it has one."""

import numpy as np
import pytest
import torch

from app.errors import Invalid
from app.forecasting.models.nets import device as devices
from app.forecasting.models.nets.device import device
from app.forecasting.models.nets.recurrent import GRU
from tests.forecasting.models.nets.test_networks import rows_of

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")


@pytest.fixture(autouse=True)
def unusable_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    device.cache_clear()
    yield
    device.cache_clear()


@pytest.mark.parametrize("setting", ["", "auto", "CPU"])
def test_a_network_trains_on_the_cpu_beside_a_gpu_that_cannot_be_used(monkeypatch, setting):
    monkeypatch.setenv("CURVECAST_DEVICE", setting)
    rows, later = rows_of("standard")
    model = GRU(epochs=1)
    model.fit(rows)
    assert np.isfinite(model.predict(later)).all()
    assert device() == "cpu"


def test_a_gpu_that_was_asked_for_is_not_swapped_for_the_cpu(monkeypatch):
    monkeypatch.setenv("CURVECAST_DEVICE", "cuda")
    with pytest.raises(Invalid, match=r"cannot use a GPU.*Set it to auto or cpu"):
        device()


@pytest.mark.parametrize(("setting", "chosen"), [("", "cuda"), ("cuda", "cuda"), ("cpu", "cpu")])
def test_a_gpu_that_passes_the_trial_is_used_unless_it_is_declined(monkeypatch, setting, chosen):
    monkeypatch.setenv("CURVECAST_DEVICE", setting)
    trial = devices._trial_error
    monkeypatch.setattr(devices, "_trial_error", lambda _: trial("cpu"))
    assert device() == chosen

"""Networks trained as a worker trains them, features and scaling included."""

from functools import partial

import numpy as np

from app.forecasting.data.design import Design
from app.forecasting.data.series import Series
from app.forecasting.models.nets.base import Net
from app.forecasting.protocols.crypto_paper import CRYPTO_PAPER
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE
from app.forecasting.training.local_models import refit
from app.times import DAY
from benchmarks.peers import Json, answer
from benchmarks.peers.training import time_fits


def fit(name: str, settings: Json, prices: list[float]) -> int:
    series = Series("coin", COIN_PRICE, DAY * np.arange(len(prices)), np.array(prices))
    model = refit(
        name, settings | {"loss": "mse"}, Design.of(series, Spec(COIN_PRICE, DAY, CRYPTO_PAPER))
    ).model
    assert isinstance(model, Net)
    body, width = model.build(channels=1)
    # The GRU packs its gates into one matrix, and a mask turns off the entries that it has spare.
    masked = sum(int((mask == 0).sum()) for mask in body.buffers())
    output_layer = width + 1
    return sum(each.numel() for each in body.parameters()) - masked + output_layer


if __name__ == "__main__":
    answer(partial(time_fits, fit))

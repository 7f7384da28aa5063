"""Networks trained as a worker trains them, features and scaling included."""

from functools import partial

import numpy as np
import safetensors.numpy

from app.forecasting.design import Design
from app.forecasting.models.nets.base import WEIGHTS_FILE
from app.forecasting.pipeline import refit
from app.forecasting.protocols.crypto_paper import CRYPTO_PAPER
from app.forecasting.series import DAY, Series
from benchmarks.peers import Json, answer
from benchmarks.peers.training import time_fits


def fit(name: str, settings: Json, prices: list[float]) -> int:
    series = Series("coin", "coin", DAY * np.arange(len(prices)), np.array(prices))
    fitted = refit(name, settings | {"loss": "mse"}, Design.of(series, CRYPTO_PAPER, DAY))
    weights = safetensors.numpy.load(fitted.save()[WEIGHTS_FILE])
    return sum(each.size for each in weights.values() if each.dtype.kind == "f")


if __name__ == "__main__":
    answer(partial(time_fits, fit))

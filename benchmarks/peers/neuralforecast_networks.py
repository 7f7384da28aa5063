"""neuralforecast's networks, as near to Curvecast's sizes as their settings allow."""

import logging
import math
from functools import partial
from typing import Any

import pandas as pd
import torch
from neuralforecast import NeuralForecast
from neuralforecast.losses.pytorch import MSE
from neuralforecast.models import GRU, LSTM, TCN, TFT, VanillaTransformer

from benchmarks.peers import Json, answer
from benchmarks.peers.training import QUIET_TRAINER, WINDOW, scaled_differences, time_fits


def build(name: str, settings: Json, **shared: Any) -> Any:
    match name:
        case "lstm" | "gru":
            return {"lstm": LSTM, "gru": GRU}[name](
                encoder_hidden_size=settings["hidden"],
                encoder_n_layers=settings.get("layers", 1),
                decoder_layers=1,
                **shared,
            )
        case "transformer":  # The decoder, at its shortest, counts as the last layer.
            return VanillaTransformer(
                hidden_size=settings["hidden"],
                n_head=settings["heads"],
                encoder_layers=settings["layers"] - 1,
                decoder_layers=1,
                decoder_input_size_multiplier=0.5 / WINDOW,
                conv_hidden_size=settings["feed_forward"],
                activation="relu",
                dropout=settings["dropout"],
                **shared,
            )
        case "tcn":
            return TCN(
                kernel_size=settings["kernel"],
                encoder_hidden_size=settings["filters"],
                dilations=[2**depth for depth in range(settings["layers"])],
                decoder_layers=1,
                **shared,
            )
    return TFT(
        hidden_size=settings["hidden"],
        n_rnn_layers=settings["layers"],
        n_head=settings["heads"],
        dropout=settings["dropout"],
        **shared,
    )


def fit(name: str, settings: Json, prices: list[float]) -> int:
    values = scaled_differences(prices)
    # It counts steps, not epochs, and draws each step's windows at random.
    steps = settings["epochs"] * math.ceil((len(values) - WINDOW) / settings["batch_size"])
    model = build(
        name,
        settings,
        h=1,
        input_size=WINDOW,
        loss=MSE(),
        max_steps=steps,
        val_check_steps=steps,
        batch_size=1,
        windows_batch_size=settings["batch_size"],
        learning_rate=settings["learning_rate"],
        optimizer=torch.optim.Adam,
        optimizer_kwargs={"fused": True},
        scaler_type="identity",
        **QUIET_TRAINER,
    )
    table = pd.DataFrame({"unique_id": 0, "ds": range(len(values)), "y": values})
    NeuralForecast([model], freq=1).fit(table)
    return sum(each.numel() for each in model.parameters())


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    answer(partial(time_fits, fit))

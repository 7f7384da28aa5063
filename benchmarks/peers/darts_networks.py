"""Darts' networks, as near to Curvecast's sizes as their settings allow."""

import logging
from functools import partial
from typing import Any

import torch
from darts import TimeSeries
from darts.models import BlockRNNModel, TCNModel, TFTModel, TransformerModel

from benchmarks.peers import Json, answer
from benchmarks.peers.training import QUIET_TRAINER, WINDOW, scaled_differences, time_fits


def build(name: str, settings: Json, **shared: Any) -> Any:
    match name:
        case "lstm" | "gru":
            return BlockRNNModel(
                model=name.upper(),
                hidden_dim=settings["hidden"],
                n_rnn_layers=settings.get("layers", 1),
                **shared,
            )
        case "transformer":  # The decoder, which has one query, counts as the last layer.
            return TransformerModel(
                d_model=settings["hidden"],
                nhead=settings["heads"],
                num_encoder_layers=settings["layers"] - 1,
                num_decoder_layers=1,
                dim_feedforward=settings["feed_forward"],
                **shared,
            )
        case "tcn":  # Each of its layers has two convolutions.
            return TCNModel(
                kernel_size=settings["kernel"],
                num_filters=settings["filters"],
                num_layers=settings["layers"] // 2,
                **shared,
            )
    return TFTModel(
        hidden_size=settings["hidden"],
        lstm_layers=settings["layers"],
        num_attention_heads=settings["heads"],
        hidden_continuous_size=settings["embedding"],
        add_relative_index=True,  # It needs one input that is known in advance.
        skip_interpolation=True,
        loss_fn=torch.nn.MSELoss(),
        **shared,
    )


def fit(name: str, settings: Json, prices: list[float]) -> int:
    model = build(
        name,
        settings,
        input_chunk_length=WINDOW,
        output_chunk_length=1,
        n_epochs=settings["epochs"],
        batch_size=settings["batch_size"],
        dropout=settings["dropout"],
        optimizer_kwargs={"lr": settings["learning_rate"], "fused": True},
        pl_trainer_kwargs=dict(QUIET_TRAINER),
        random_state=0,
    )
    model.fit(TimeSeries.from_values(scaled_differences(prices)), verbose=False)
    return sum(each.numel() for each in model.model.parameters())


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    answer(partial(time_fits, fit))

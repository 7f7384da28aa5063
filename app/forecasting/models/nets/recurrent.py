"""The LSTM, the GRU, and the two side by side."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from app.forecasting.models.nets.base import Net
from app.forecasting.models.nets.cells import Activation, GRULayer, ReluLSTMLayer
from app.forecasting.models.nets.layers import dense


@dataclass(kw_only=True)
class LSTM(Net):
    hidden: int = 16
    layers: int = 1
    filters: int = 0
    """The width of a causal convolution before the LSTM, or 0 for none."""
    kernel: int = 5
    dense: int = 0
    """The width of a ReLU layer before the output, or 0 for none."""

    def build(self, channels: int) -> tuple[nn.Module, int]:
        convolution = (
            [CausalConvolution(channels, self.filters, self.kernel)] if self.filters else []
        )
        lstm = TanhLSTM(self.filters or channels, self.hidden, self.layers)
        return _branch([*convolution, lstm], self.hidden, self.dropout, self.dense)


@dataclass(kw_only=True)
class GRU(Net):
    hidden: int = 16
    activation: Activation = "tanh"
    dense: int = 0

    def build(self, channels: int) -> tuple[nn.Module, int]:
        gru = GRULayer(channels, self.hidden, self.activation)
        return _branch([gru], self.hidden, self.dropout, self.dense)


@dataclass(kw_only=True)
class Hybrid(Net):
    """Two LSTM layers with dropout between them, beside one GRU layer. The output reads both."""

    first_lstm: int = 16
    second_lstm: int = 8
    lstm_dense: int = 0
    gru: int = 16
    gru_dense: int = 0
    activation: Activation = "tanh"

    def build(self, channels: int) -> tuple[nn.Module, int]:
        stack = [
            _lstm(channels, self.first_lstm, self.activation),
            nn.Dropout(self.dropout),
            _lstm(self.first_lstm, self.second_lstm, self.activation),
        ]
        gru_layer = GRULayer(channels, self.gru, self.activation)
        lstm, lstm_width = _branch(stack, self.second_lstm, 0, self.lstm_dense)
        gru, gru_width = _branch([gru_layer], self.gru, 0, self.gru_dense)
        return _Parallel([lstm, gru]), lstm_width + gru_width


class TanhLSTM(nn.Module):
    """`nn.LSTM` without its final state, so that it fits in an `nn.Sequential`."""

    def __init__(self, inputs: int, size: int, layers: int = 1) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, size, layers)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.lstm(inputs)[0]


class CausalConvolution(nn.Module):
    """A causal ReLU convolution over (steps, rows, channels), as one matrix product."""

    def __init__(self, channels: int, filters: int, kernel: int) -> None:
        super().__init__()
        self.kernel = kernel
        self.taps = nn.Linear(channels * kernel, filters)

    def forward(self, inputs: Tensor) -> Tensor:
        padded = functional.pad(inputs, (0, 0, 0, 0, self.kernel - 1, 0))
        return self.taps(padded.unfold(0, self.kernel, 1).flatten(2)).relu()


class _LastStep(nn.Sequential):
    """Runs its layers with time as the first axis, and keeps the last step."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.transpose(0, 1))[-1]


class _Parallel(nn.ModuleList):
    def forward(self, windows: Tensor) -> Tensor:
        return torch.cat([branch(windows) for branch in self], 1)


def _lstm(inputs: int, size: int, activation: Activation) -> nn.Module:
    return TanhLSTM(inputs, size) if activation == "tanh" else ReluLSTMLayer(inputs, size)


def _branch(
    layers: list[nn.Module], width: int, dropout: float, dense_size: int
) -> tuple[nn.Module, int]:
    head, width = dense(width, dense_size)
    return nn.Sequential(_LastStep(*layers), nn.Dropout(dropout), head), width

"""A temporal fusion transformer (Lim and others, 2021) for one step ahead.

Every input is an observed one, so it has no static covariates and no decoder for known futures.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from app.forecasting.models.nets.base import Net
from app.forecasting.models.nets.layers import LastStepAttention, uniform_weights


@dataclass(kw_only=True)
class TFT(Net):
    hidden: int = 8
    layers: int = 1
    """The depth of the LSTM encoder."""
    heads: int = 2
    embedding: int = 4
    """The width at which each variable is processed before selection."""
    # A network for each variable makes an epoch costly, so there are fewer, at a higher rate.
    epochs: int = 12
    learning_rate: float = 1e-2

    def build(self, channels: int) -> tuple[nn.Module, int]:
        return TemporalFusion(self, channels), self.hidden


class TemporalFusion(nn.Module):
    def __init__(self, settings: TFT, channels: int) -> None:
        super().__init__()
        width, dropout = settings.hidden, settings.dropout
        self.select = VariableSelection(settings, channels)
        self.encoder = nn.LSTM(width, width, settings.layers, batch_first=True)
        self.after_encoder = Gate(width, width, dropout)
        self.enrich = GatedResidual(width, width, dropout)
        self.attention = InterpretableAttention(width, settings.heads)
        self.after_attention = Gate(width, width, dropout)
        self.feed_forward = GatedResidual(width, width, dropout)
        self.before_output = Gate(width, width, 0)

    def forward(self, windows: Tensor) -> Tensor:
        selected = self.select(windows)
        encoded = self.after_encoder(self.encoder(selected)[0], selected)
        enriched = self.enrich(encoded)
        last = enriched[:, -1]  # Only the last step is read from here on.
        attended = self.after_attention(self.attention(enriched, last), last)
        return self.before_output(self.feed_forward(attended), encoded[:, -1])


class Gate(nn.Module):
    """A gated linear unit, added to a skip connection and normalised."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.linear = nn.Linear(inputs, 2 * width)
        self.norm = nn.LayerNorm(width)

    def forward(self, values: Tensor, skip: Tensor) -> Tensor:
        return self.norm(skip + functional.glu(self.linear(self.dropout(values))))


class GatedResidual(nn.Module):
    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, hidden), nn.Linear(hidden, hidden)
        self.gate = Gate(hidden, width, dropout)

    def forward(self, values: Tensor) -> Tensor:
        return self.gate(self.second(functional.elu(self.first(values))), values)


class VariableSelection(nn.Module):
    """A gated residual network for each variable, and one that gives their weights at each step."""

    def __init__(self, settings: TFT, channels: int) -> None:
        super().__init__()
        width, embedding = settings.hidden, settings.embedding
        self.first = _PerVariableLinear(channels, 1, embedding)
        self.second = _PerVariableLinear(channels, embedding, embedding)
        self.dropout = nn.Dropout(settings.dropout)
        self.gate = _PerVariableLinear(channels, embedding, 2 * width)
        self.skip = _PerVariableLinear(channels, 1, width)
        # A lone variable always has a weight of 1.
        self.selector = GatedResidual(channels, width, settings.dropout) if channels > 1 else None

    def forward(self, windows: Tensor) -> Tensor:
        table = windows.flatten(0, 1)
        variables = table.T[:, None].contiguous()
        hidden = self.dropout(self.second(functional.elu(self.first(variables))))
        outputs = self.skip(variables) + functional.glu(self.gate(hidden), 1)
        # Layer normalisation, written out so that its scale merges with the variable's weight.
        centred = outputs - outputs.mean(1, keepdim=True)
        scales = ((centred * centred).mean(1, keepdim=True) + 1e-5).rsqrt()
        if self.selector:
            scales = scales * self.selector(table).softmax(1).T[:, None]
        return (centred * scales).sum(0).T.contiguous().unflatten(0, windows.shape[:2])


class _PerVariableLinear(nn.Module):
    """A linear layer for each variable, over (variables, inputs, rows)."""

    def __init__(self, variables: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = uniform_weights(variables, outputs, inputs, fan_in=inputs)
        self.bias = uniform_weights(variables, outputs, 1, fan_in=inputs)

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, self.weight, values)


class InterpretableAttention(nn.Module):
    """Multi-head attention whose heads share their values, and whose weights are averaged."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention = LastStepAttention(width, heads)
        self.value = nn.Linear(width, width // heads)
        self.merge = nn.Linear(width // heads, width)

    def forward(self, steps: Tensor, last: Tensor) -> Tensor:
        weights = self.attention(steps, last).mean(1, keepdim=True)
        return self.merge(self.value(torch.bmm(weights, steps).squeeze(1)))

"""A Transformer encoder (Vaswani and others, 2017), read at its last step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from app.forecasting.models.nets.base import Net
from app.forecasting.models.nets.layers import LastStepAttention, uniform_weights


@dataclass(kw_only=True)
class Transformer(Net):
    layers: int = 1
    heads: int = 2
    hidden: int = 16
    feed_forward: int = 32

    def build(self, channels: int) -> tuple[nn.Module, int]:
        return Encoder(self, channels), self.hidden


class Encoder(nn.Module):
    def __init__(self, settings: Transformer, channels: int) -> None:
        super().__init__()
        self.embed = nn.Linear(channels, settings.hidden, bias=False)
        self.blocks = nn.ModuleList(Block(settings) for _ in range(settings.layers - 1))
        self.last = LastBlock(settings)

    def forward(self, windows: Tensor) -> Tensor:
        positions = positional_encoding(windows.shape[1], self.embed.out_features, windows.device)
        steps = self.embed(windows) + positions

        def project_windows(layer: Any) -> Tensor:
            # Folding in the embedding saves a sixth of a fit, since the windows are narrower.
            return functional.linear(windows, layer.weight @ self.embed.weight) + layer(positions)

        for depth, block in enumerate(self.blocks):
            steps = block(steps, project_windows if depth == 0 else None)
        return self.last(steps)


class Block(nn.Module):
    """Self-attention among all steps."""

    def __init__(self, settings: Transformer) -> None:
        super().__init__()
        self.heads, self.size = settings.heads, settings.hidden // settings.heads
        # Query, key and value. As separate layers, each result fits in the CPU's cache.
        self.projections = nn.ModuleList(
            nn.Linear(settings.hidden, self.heads * self.size) for _ in range(3)
        )
        self.finish = _AfterAttention(settings)

    def forward(self, steps: Tensor, project: Callable[[nn.Module], Tensor] | None) -> Tensor:
        """`project(layer)`, if given, is a faster equivalent of `layer(steps)`."""
        queries, keys, values = (
            self._by_head(project(layer) if project else layer(steps)) for layer in self.projections
        )
        attention = (torch.bmm(queries, keys.mT) * self.size**-0.5).softmax(2)
        attended = torch.bmm(attention, values).unflatten(0, (-1, self.heads))
        return self.finish(steps, attended.transpose(1, 2).flatten(2))

    def _by_head(self, projected: Tensor) -> Tensor:
        return projected.unflatten(2, (self.heads, self.size)).transpose(1, 2).flatten(0, 1)


class LastBlock(nn.Module):
    """Self-attention for the last step alone, since nothing reads the others.

    It averages the steps before it applies the value weights, and so computes one value a head.
    """

    def __init__(self, settings: Transformer) -> None:
        super().__init__()
        width, heads = settings.hidden, settings.heads
        self.attention = LastStepAttention(width, heads)
        self.value = uniform_weights(heads, width, width // heads, fan_in=width)
        self.value_bias = nn.Parameter(torch.zeros(heads, 1, width // heads))
        self.finish = _AfterAttention(settings)

    def forward(self, steps: Tensor) -> Tensor:
        last = steps[:, -1]
        averages = torch.bmm(self.attention(steps, last), steps).transpose(0, 1)
        attended = torch.baddbmm(self.value_bias, averages, self.value)
        return self.finish(last, attended.transpose(0, 1).flatten(1))


class _AfterAttention(nn.Module):
    """The output projection and the feed-forward network, each with a residual link and a norm."""

    def __init__(self, settings: Transformer) -> None:
        super().__init__()
        width = settings.hidden
        self.merge = nn.Linear(width - width % settings.heads, width)
        self.expand = nn.Linear(width, settings.feed_forward)
        self.shrink = nn.Linear(settings.feed_forward, width)
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, steps: Tensor, attended: Tensor) -> Tensor:
        steps = self.first_norm(steps + self.dropout(self.merge(attended)))
        return self.second_norm(steps + self.dropout(self.shrink(self.expand(steps).relu())))


@cache
def positional_encoding(steps: int, width: int, device: torch.device) -> Tensor:
    """Sines and cosines, (steps, width)."""
    angles = torch.arange(steps)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)[:, :width].to(device)

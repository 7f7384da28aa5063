"""Quicker equals of torch's linear and dropout layers, and the pieces that networks share."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# torch gives float32 products to MKL, which on AMD processors runs at half the speed of oneDNN.
_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()
ONEDNN_FROM = 1_500_000  # Multiplications. A smaller product does not repay oneDNN's set-up.


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if _HAS_ONEDNN and inputs.is_cpu and inputs.numel() * len(weight) >= ONEDNN_FROM:
        return _OneDNNLinear.apply(inputs, weight, bias)
    return functional.linear(inputs, weight, bias)


class _OneDNNLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return _product(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = ctx.saved_tensors
        to_inputs, _, to_bias = ctx.needs_input_grad
        rows, inputs = gradient.flatten(0, -2), inputs.flatten(0, -2)
        # oneDNN copies its left factor if that is transposed, so the narrower one goes there.
        narrow = inputs.shape[1] < rows.shape[1]
        return (
            _product(gradient, weight.T) if to_inputs else None,
            _product(inputs.T, rows.T).T if narrow else _product(rows.T, inputs.T),
            rows.sum(0) if to_bias else None,
        )


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class Dropout(nn.Dropout):
    """Draws 16 random bits for each value, which is several times quicker than torch's draw."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not self.p:
            return input
        count = input.numel()
        words = input.new_empty(-(-count // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.int16)[:count].view(input.shape).float()
        return input * draws.ge_(self.p * 2**16 - 2**15).div_(1 - self.p)


def dense(inputs: int, size: int) -> tuple[nn.Module, int]:
    """A ReLU layer, or nothing if `size` is 0, and the width that comes out."""
    if not size:
        return nn.Identity(), inputs
    return nn.Sequential(nn.Linear(inputs, size), nn.ReLU()), size


class LastQuery(nn.Module):
    """The attention that the last step pays to every step, by head.

    One query needs no keys: its product with the key weights scores the steps themselves.
    A key bias would add the same to every score, so there is none.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        size = width // heads
        self.query = nn.Linear(width, heads * size)
        self.key = nn.Parameter(uniform(width, heads, size, width))

    def forward(self, steps: Tensor, last: Tensor) -> Tensor:
        """(rows, steps, width) and (rows, width) to (rows, heads, steps)."""
        heads, size, _ = self.key.shape
        queries = (self.query(last) * size**-0.5).view(-1, heads, size).transpose(0, 1)
        probes = torch.bmm(queries, self.key).transpose(0, 1)
        return torch.bmm(probes, steps.mT).softmax(2)


def uniform(inputs: int, *shape: int) -> Tensor:
    """Starting weights, as torch draws them for a linear layer with this many inputs."""
    return torch.empty(shape).uniform_(-(inputs**-0.5), inputs**-0.5)

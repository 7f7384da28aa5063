"""Layers that several networks share."""

import torch
from torch import Tensor, nn


def dense(inputs: int, size: int) -> tuple[nn.Module, int]:
    """A ReLU layer, or nothing if `size` is 0, and its output width."""
    if not size:
        return nn.Identity(), inputs
    return nn.Sequential(nn.Linear(inputs, size), nn.ReLU()), size


class LastStepAttention(nn.Module):
    """Each head's attention weights, with the last step as the only query.

    Multiplying that query by the key weights saves computing a key for every step.
    A key bias would add the same to every score, so there is none.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        size = width // heads
        self.query = nn.Linear(width, heads * size)
        self.key = uniform_weights(heads, size, width, fan_in=width)

    def forward(self, steps: Tensor, last: Tensor) -> Tensor:
        """(rows, steps, width) and (rows, width) to (rows, heads, steps)."""
        heads, size, _ = self.key.shape
        queries = (self.query(last) * size**-0.5).view(-1, heads, size).transpose(0, 1)
        projected = torch.bmm(queries, self.key).transpose(0, 1)
        return torch.bmm(projected, steps.mT).softmax(2)


def uniform_weights(*shape: int, fan_in: int) -> nn.Parameter:
    """A parameter initialised as `nn.Linear` does for `fan_in` inputs."""
    return nn.Parameter(torch.empty(shape).uniform_(-(fan_in**-0.5), fan_in**-0.5))

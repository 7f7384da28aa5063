"""LSTM and GRU layers with a choice of activation: torch's own have only tanh.

A step is so small that calling torch costs more than the sums. So the time loops run outside
autograd, with gradients written by hand, and on the CPU they use NumPy views of the tensors.
Arrays are (steps, features, rows), which makes each gate one block of memory.
"""

from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from app.forecasting.models.nets.layers import linear, uniform

Activation = Literal["tanh", "relu"]
Array = Any
"""A NumPy array or a tensor: the loops use only calls that the two share."""

_through_sigmoid = torch.ops.aten.sigmoid_backward


class Layer(nn.Module, ABC):
    """(steps, rows, inputs) to (steps, rows, size).

    `weight` maps a step's state, which stacks the last output, the input and a 1, to four gates.
    """

    sigmoid_gates: int
    """How many gates, from the first, pass through a sigmoid."""

    def __init__(self, inputs: int, size: int, activation: Activation) -> None:
        super().__init__()
        self.size, self.activation = size, activation
        self.weight = nn.Parameter(uniform(size, 4 * size, size + inputs + 1))

    def forward(self, inputs: Tensor) -> Tensor:
        return _Unrolled.apply(self, inputs, self.weight)

    @abstractmethod
    def unroll(self, weight: Tensor, states: Tensor, gates: Tensor) -> tuple[Tensor, ...]:
        """Fill `gates` and the outputs in `states`, and return what else `rewind` needs."""

    @abstractmethod
    def rewind(self, weight: Tensor, to_states: Tensor, *kept: Tensor) -> Tensor:
        """Carry the gradients in `to_states` back through time, and return those of the gates."""

    def open_gates(self, xp: Any, weight: Array, state: Array, gates: Array) -> None:
        xp.matmul(weight, state, out=gates.reshape(len(weight), -1))
        sigmoids = gates[: self.sigmoid_gates]
        xp.tanh(sigmoids, out=sigmoids)  # sigmoid(x) = (tanh(x / 2) + 1) / 2; `weight` halved x.
        sigmoids += 1
        sigmoids *= 0.5

    def activate(self, xp: Any, values: Array, zeros: Array, out: Array) -> None:
        if self.activation == "relu":
            xp.maximum(values, zeros, out=out)
        else:
            xp.tanh(values, out=out)

    def through_activation(self, gradient: Tensor, activated: Tensor) -> Tensor:
        if self.activation == "relu":
            return torch.ops.aten.threshold_backward(gradient, activated, 0)
        return torch.ops.aten.tanh_backward(gradient, activated)


class LSTMLayer(Layer):
    """The gates are output, input, forget and candidate."""

    sigmoid_gates = 3

    def unroll(self, weight: Tensor, states: Tensor, gates: Tensor) -> tuple[Tensor, ...]:
        outputs = states[1:, : self.size]
        cells, activated = torch.zeros_like(states[:, : self.size]), torch.empty_like(outputs)
        xp, w, s, z, c, a, h = _arrays(weight, states, gates, cells, activated, outputs)
        zeros = c[0]
        for state, gate, old, new, shown, output in zip(s, z, c, c[1:], a, h, strict=False):
            self.open_gates(xp, w, state, gate)
            candidate = gate[3]
            self.activate(xp, candidate, zeros, candidate)
            xp.multiply(gate[2], old, out=new)
            new += gate[1] * candidate
            self.activate(xp, new, zeros, shown)
            xp.multiply(gate[0], shown, out=output)
        return cells, activated

    def rewind(self, weight: Tensor, to_states: Tensor, *kept: Tensor) -> Tensor:
        _, gates, cells, activated = kept
        output, admit, forget, candidate = gates.unbind(1)
        # Each gate's effect on the output or the cell, for all steps at once.
        effects = [
            _through_sigmoid(activated, output),
            _through_sigmoid(candidate, admit),
            _through_sigmoid(cells[:-1], forget),
            self.through_activation(admit, candidate),
        ]
        to_gates, cell_effects = torch.stack(effects, 1), self.through_activation(output, activated)
        xp, w, ds, dz, through, f = _arrays(weight, to_states, to_gates, cell_effects, forget)
        to_cell = xp.zeros_like(f[0])
        for step in reversed(range(len(dz))):
            to_output, to_gate = ds[step + 1, : self.size], dz[step]
            to_cell += to_output * through[step]
            to_gate[0] *= to_output
            to_gate[1:] *= to_cell
            to_cell *= f[step]
            ds[step] += w @ to_gate.reshape(4 * self.size, -1)
        return to_gates


class GRULayer(Layer):
    """The gates are reset, update, and the candidate's shares from the past and from the input."""

    sigmoid_gates = 2
    wiring: Tensor

    def __init__(self, inputs: int, size: int, activation: Activation) -> None:
        super().__init__(inputs, size, activation)
        wiring = torch.ones_like(self.weight)
        wiring[2 * size : 3 * size, size:-1] = wiring[3 * size :, :size] = 0
        self.register_buffer("wiring", wiring, persistent=False)

    def forward(self, inputs: Tensor) -> Tensor:
        return _Unrolled.apply(self, inputs, self.weight * self.wiring)

    def unroll(self, weight: Tensor, states: Tensor, gates: Tensor) -> tuple[Tensor, ...]:
        xp, w, s, z, h = _arrays(weight, states, gates, states[:, : self.size])
        zeros = h[0]
        for state, gate, old, new in zip(s, z, h, h[1:], strict=False):
            self.open_gates(xp, w, state, gate)
            candidate = gate[3]
            candidate += gate[0] * gate[2]
            self.activate(xp, candidate, zeros, candidate)
            xp.subtract(old, candidate, out=new)
            new *= gate[1]
            new += candidate
        return ()

    def rewind(self, weight: Tensor, to_states: Tensor, *kept: Tensor) -> Tensor:
        states, gates = kept
        reset, update, past, candidate = gates.unbind(1)
        effect = self.through_activation(1 - update, candidate)
        effects = [
            _through_sigmoid(effect * past, reset),
            _through_sigmoid(states[:-1, : self.size] - candidate, update),
            effect * reset,
            effect,
        ]
        to_gates = torch.stack(effects, 1)
        _, w, ds, dz, dh, u = _arrays(
            weight, to_states, to_gates, to_states[:, : self.size], update
        )
        for step in reversed(range(len(dz))):
            to_output, to_gate = dh[step + 1], dz[step]
            to_gate *= to_output
            ds[step] += w @ to_gate.reshape(4 * self.size, -1)
            dh[step] += to_output * u[step]
        return to_gates


class _Unrolled(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, layer: Layer, inputs: Tensor, weight: Tensor) -> Tensor:
        (steps, rows, _), size = inputs.shape, layer.size
        states = inputs.new_empty(steps + 1, weight.shape[1], rows)
        states[0, :size], states[:-1, size:-1], states[:, -1] = 0, inputs.mT, 1
        gates = inputs.new_empty(steps, 4, size, rows)
        halved = weight.clone()
        halved[: layer.sigmoid_gates * size] /= 2
        ctx.layer = layer
        ctx.save_for_backward(weight, states, gates, *layer.unroll(halved, states, gates))
        return states[1:, :size].mT

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weight, states, *kept = ctx.saved_tensors
        size = ctx.layer.size
        to_states = torch.zeros_like(states)
        to_states[1:, :size] = gradient.mT
        to_gates = ctx.layer.rewind(weight.T.contiguous(), to_states, states, *kept)
        to_weight = linear(_by_feature(to_gates.flatten(1, 2)), _by_feature(states[:-1]))
        return None, to_states[:-1, size:-1].mT, to_weight


def _by_feature(values: Tensor) -> Tensor:
    return values.transpose(0, 1).flatten(1)


def _arrays(*tensors: Tensor) -> tuple[Array, ...]:
    """The quickest library for these tensors, then each one's memory as that library's array."""
    if tensors[0].is_cpu:
        return np, *(each.detach().numpy() for each in tensors)
    return torch, *tensors

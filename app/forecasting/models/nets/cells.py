"""A ReLU LSTM layer, and a GRU layer with ReLU or tanh: torch's own have only tanh.

Backpropagation through time is written by hand, since with autograd a fit takes 1.3 to 1.5
times as long. Inside a layer, tensors are (steps, features, rows), so each gate is contiguous.
"""

from abc import ABC, abstractmethod
from typing import Any, Literal

import torch
from torch import Tensor, nn

from app.forecasting.models.nets.layers import uniform_weights

Activation = Literal["tanh", "relu"]


class RecurrentLayer(nn.Module, ABC):
    """(steps, rows, inputs) to (steps, rows, size).

    A step's state stacks the previous output, the input and a 1. `weight` maps it to four gates.
    """

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.weight = uniform_weights(4 * size, size + inputs + 1, fan_in=size)

    def forward(self, inputs: Tensor) -> Tensor:
        return _ThroughTime.apply(self, inputs, self.weight)

    @abstractmethod
    def forward_steps(self, weight: Tensor, states: Tensor, gates: Tensor) -> Tensor:
        """Fill in `gates` and the outputs in `states`, and return the memory.

        That is an LSTM's cells or a GRU's outputs, starting with the initial zeros.
        """

    @abstractmethod
    def backward_steps(
        self, weight: Tensor, gates: Tensor, memory: Tensor, d_states: Tensor
    ) -> Tensor:
        """Carry the gradients in `d_states` back in time, and return those of the gates' inputs."""


class ReluLSTMLayer(RecurrentLayer):
    """The gates are output, input, forget and candidate.

    A cell is never negative, so it needs no second ReLU on the way out.
    """

    def forward_steps(self, weight: Tensor, states: Tensor, gates: Tensor) -> Tensor:
        outputs = states[:, : self.size]
        cells = torch.zeros_like(outputs)
        for step, gate in enumerate(gates):
            torch.mm(weight, states[step], out=gate.flatten(0, 1))
            output_gate, input_gate, forget_gate = gate[:3].sigmoid_().unbind()
            cell = torch.mul(forget_gate, cells[step], out=cells[step + 1])
            cell.addcmul_(input_gate, gate[3].relu_())
            torch.mul(output_gate, cell, out=outputs[step + 1])
        return cells

    def backward_steps(
        self, weight: Tensor, gates: Tensor, memory: Tensor, d_states: Tensor
    ) -> Tensor:
        output_gate, input_gate, forget_gate, candidate = gates.unbind(1)
        # The factors that do not depend on later steps, for all steps at once.
        d_gates = _sigmoid_slope(gates)
        d_gates[:, 0].mul_(memory[1:])
        d_gates[:, 1].mul_(candidate)
        d_gates[:, 2].mul_(memory[:-1])
        torch.sign(candidate, out=d_gates[:, 3]).mul_(input_gate)
        d_outputs, d_cell = d_states[:, : self.size], torch.zeros_like(memory[0])
        for step in reversed(range(len(gates))):
            d_output, d_gate = d_outputs[step + 1], d_gates[step]
            d_cell.addcmul_(d_output, output_gate[step])
            d_gate[0].mul_(d_output)
            d_gate[1:].mul_(d_cell)
            d_cell.mul_(forget_gate[step])
            d_states[step].addmm_(weight.T, d_gate.flatten(0, 1))
        return d_gates


class GRULayer(RecurrentLayer):
    """The gates are reset, update, and the candidate's terms from the past and from the input."""

    mask: Tensor

    def __init__(self, inputs: int, size: int, activation: Activation) -> None:
        super().__init__(inputs, size)
        self.relu = activation == "relu"
        mask = torch.ones_like(self.weight)  # Each of the candidate's terms reads only its source.
        mask[2 * size : 3 * size, size:-1] = mask[3 * size :, :size] = 0
        self.register_buffer("mask", mask, persistent=False)

    def forward(self, inputs: Tensor) -> Tensor:
        return _ThroughTime.apply(self, inputs, self.weight * self.mask)

    def forward_steps(self, weight: Tensor, states: Tensor, gates: Tensor) -> Tensor:
        outputs, activate = states[:, : self.size], torch.relu_ if self.relu else torch.tanh_
        for step, gate in enumerate(gates):
            torch.mm(weight, states[step], out=gate.flatten(0, 1))
            gate[:2].sigmoid_()
            reset, update, past, candidate = gate.unbind()
            activate(candidate.addcmul_(reset, past))
            torch.lerp(candidate, outputs[step], update, out=outputs[step + 1])
        return outputs

    def backward_steps(
        self, weight: Tensor, gates: Tensor, memory: Tensor, d_states: Tensor
    ) -> Tensor:
        reset, update, past, candidate = gates.unbind(1)
        slope = candidate.sign() if self.relu else 1 - candidate.square()
        d_gates = _sigmoid_slope(gates)
        d_candidate = torch.mul(slope, 1 - update, out=d_gates[:, 3])
        d_gates[:, 0].mul_(past).mul_(d_candidate)
        d_gates[:, 1].mul_(memory[:-1] - candidate)
        torch.mul(d_candidate, reset, out=d_gates[:, 2])
        d_outputs = d_states[:, : self.size]
        for step in reversed(range(len(gates))):
            d_output = d_outputs[step + 1]
            d_states[step].addmm_(weight.T, d_gates[step].mul_(d_output).flatten(0, 1))
            d_outputs[step].addcmul_(d_output, update[step])
        return d_gates


class _ThroughTime(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, layer: RecurrentLayer, inputs: Tensor, weight: Tensor) -> Tensor:
        (steps, rows, _), size = inputs.shape, layer.size
        states = inputs.new_empty(steps + 1, weight.shape[1], rows)
        states[0, :size], states[:-1, size:-1], states[:, -1] = 0, inputs.mT, 1
        gates = inputs.new_empty(steps, 4, size, rows)
        ctx.layer = layer
        ctx.save_for_backward(weight, states, gates, layer.forward_steps(weight, states, gates))
        return states[1:, :size].mT

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[None, Tensor, Tensor]:
        weight, states, gates, memory = ctx.saved_tensors
        size = ctx.layer.size
        d_states = torch.zeros_like(states)
        d_states[1:, :size] = d_outputs.mT
        d_gates = ctx.layer.backward_steps(weight, gates, memory, d_states)
        d_weight = torch.zeros_like(weight).addbmm_(d_gates.flatten(1, 2), states[:-1].mT)
        return None, d_states[:-1, size:-1].mT, d_weight


def _sigmoid_slope(sigmoid: Tensor) -> Tensor:
    """sigmoid * (1 - sigmoid), in one pass."""
    return torch.addcmul(sigmoid, sigmoid, sigmoid, value=-1)

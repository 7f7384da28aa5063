"""The QNN with a small classical network in place of its circuit: a control for the circuit.

The four inputs, the optimiser, the batches, the early stopping and the settings are the QNN's own.
It has 32 parameters to the QNN's 34.
"""

import numpy as np

from app.forecasting.arrays import Floats
from app.forecasting.models.quantum.circuit import QUBITS
from app.forecasting.models.quantum.qnn import QNN

UNITS = 5
WEIGHTS = UNITS * (QUBITS + 2)


class TanhLayer:
    """One hidden layer and a linear output, at one set of weights."""

    def __init__(self, weights: Floats) -> None:
        table = weights.reshape(-1, UNITS)  # A column for each unit.
        self._inward, self._biases, self._outward = table[:QUBITS], table[-2], table[-1]

    def values(self, inputs: Floats) -> Floats:
        return self._hidden(inputs) @ self._outward

    def gradient(self, inputs: Floats, coefficients: Floats) -> Floats:
        """The gradient of `coefficients @ values(inputs)`."""
        hidden = self._hidden(inputs)
        slopes = coefficients[:, None] * self._outward * (1 - hidden**2)
        return np.vstack([inputs.T @ slopes, slopes.sum(axis=0), coefficients @ hidden]).ravel()

    def _hidden(self, inputs: Floats) -> Floats:
        return np.tanh(inputs @ self._inward + self._biases)


class ClassicalTwin(QNN):
    def _encode(self, angles: Floats) -> Floats:
        return angles

    def _layers(self, weights: Floats) -> TanhLayer:
        return TanhLayer(weights)

    def _read_out(self, angles: Floats, weights: Floats) -> Floats:
        return TanhLayer(weights).values(angles)

    def _initial_weights(self, random: np.random.Generator) -> Floats:
        """Like the circuit, it starts by following the first component: through its first unit."""
        weights = random.normal(0, 0.1, WEIGHTS)
        weights[[0, -UNITS]] += 1
        return weights

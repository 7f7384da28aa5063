"""The circuits, defined once in PennyLane, and the simulator device that runs them."""

import numpy as np
import pennylane as qml
from numpy.typing import NDArray

from app.forecasting.arrays import Floats

Complexes = NDArray[np.complex128]

QUBITS = 4
LAYERS = 4
WIRES = range(QUBITS)
WEIGHTS = 2 * QUBITS * LAYERS
READ_OUT = qml.Z(0)
DEVICE = qml.device("default.qubit", wires=QUBITS)


def encode(angles: Floats) -> None:
    """One angle per qubit; a table of angles is broadcast, a circuit per row."""
    qml.AngleEmbedding(angles, WIRES, rotation="Y")


def entangle(weights: Floats) -> None:
    """The variational layers. Each weight is one rotation's angle, in the order of the gates."""
    for layer in weights.reshape(LAYERS, QUBITS, 2):
        for wire in WIRES:
            qml.RY(layer[wire, 0], wire)
            qml.RZ(layer[wire, 1], wire)
        for wire in reversed(WIRES[1:]):  # Towards the read-out, so that every qubit reaches it.
            qml.CNOT([wire, wire - 1])


def _encoded_states(angles: Floats) -> object:
    encode(angles)
    return qml.state()


def _read_out(angles: Floats, weights: Floats) -> object:
    encode(angles)
    entangle(weights)
    return qml.expval(READ_OUT)


def _observe(angles: Floats, observable: Complexes) -> object:
    encode(angles)
    return qml.expval(qml.Hermitian(observable, WIRES))


encoded_states = qml.QNode(_encoded_states, DEVICE, diff_method=None)
read_out = qml.QNode(_read_out, DEVICE, diff_method=None)
observe = qml.QNode(_observe, DEVICE, diff_method=None)

"""The circuits as 16x16 matrices, which is what makes training quick.

A row's encoded state never changes, and the variational layers do not depend on the row. So each
shifted circuit is built once a step, not once a row. Every gate's matrix comes from PennyLane.
"""

from functools import cache

import numpy as np
import pennylane as qml

from app.forecasting.arrays import Floats
from app.forecasting.models.quantum import circuit
from app.forecasting.models.quantum.circuit import WEIGHTS, WIRES, Complexes

IDENTITY = np.eye(2**circuit.QUBITS, dtype=np.complex128)
SHIFTS = (np.pi / 2, -np.pi / 2)


class VariationalLayers:
    """The variational layers at one set of weights."""

    def __init__(self, weights: Floats) -> None:
        fixed, _, measured = _gate_matrices()
        gates = _rotations(weights) @ fixed
        self._prefixes = np.empty_like(gates)  # The circuit up to and including each rotation.
        unitary = IDENTITY
        for index, gate in enumerate(gates):
            self._prefixes[index] = unitary = gate @ unitary
        self._observable = _dagger(unitary) @ measured @ unitary

    def values(self, states: Complexes) -> Floats:
        """The read-out for each encoded state."""
        return expectations(states, self._observable)

    def gradient(self, states: Complexes, coefficients: Floats) -> Floats:
        """The gradient of `coefficients @ values(states)`, by the parameter-shift rule."""
        # A shift only inserts one more rotation, so the circuit on either side of it is reused.
        before = self._prefixes @ density_matrix(states, coefficients) @ _dagger(self._prefixes)
        after = self._prefixes @ self._observable @ _dagger(self._prefixes)
        up, down = (
            np.einsum("kij,kji->k", after, shift @ before @ _dagger(shift)).real
            for shift in _shifts()
        )
        return (up - down) / 2


def expectations(states: Complexes, observable: Complexes) -> Floats:
    return ((states.conj() @ observable) * states).sum(axis=1).real


def fidelities(states: Complexes) -> Floats:
    """The kernel: the squared overlap of every pair of states."""
    return np.abs(states.conj() @ states.T) ** 2


def density_matrix(states: Complexes, weights: Floats) -> Complexes:
    """The weighted sum of the states' projectors, not normalised."""
    return (states.T * weights) @ states.conj()


@cache
def _gate_matrices() -> tuple[Complexes, Complexes, Complexes]:
    """The fixed gates before each rotation, its Pauli axis, and the read-out after the last."""
    fixed, axes, pending = [], [], IDENTITY
    for gate in qml.tape.make_qscript(circuit.entangle)(np.zeros(WEIGHTS)).operations:
        if gate.num_params:
            fixed.append(pending)
            axes.append(-2 * qml.matrix(gate.generator(), wire_order=WIRES))
            pending = IDENTITY
        else:
            pending = qml.matrix(gate, wire_order=WIRES) @ pending
    measured = _dagger(pending) @ qml.matrix(circuit.READ_OUT, wire_order=WIRES) @ pending
    return np.array(fixed), np.array(axes), measured


def _rotations(angles: Floats) -> Complexes:
    halves = angles[:, None, None] / 2
    return np.cos(halves) * IDENTITY - 1j * np.sin(halves) * _gate_matrices()[1]


@cache
def _shifts() -> list[Complexes]:
    return [_rotations(np.full(WEIGHTS, shift)) for shift in SHIFTS]


def _dagger(matrices: Complexes) -> Complexes:
    return matrices.conj().swapaxes(-1, -2)

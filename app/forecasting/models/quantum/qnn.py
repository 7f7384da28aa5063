"""A variational quantum circuit, trained by Adam on parameter-shift gradients."""

import io
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol

import numpy as np
import pennylane as qml
from numpy.typing import NDArray
from sklearn.cross_decomposition import PLSRegression

from app.forecasting.arrays import Floats
from app.forecasting.data.rows import Rows
from app.forecasting.models.base import Files, Model, ModelSettings
from app.forecasting.models.quantum import circuit
from app.forecasting.models.quantum.circuit import QUBITS, WEIGHTS
from app.forecasting.models.quantum.matrices import VariationalLayers

WEIGHTS_FILE = "circuit.npz"
Examples = tuple[NDArray[Any], Floats]
"""Encoded states, and their targets."""


class Layers(Protocol):
    """What training needs of the circuit, or of a stand-in for it, at one set of weights."""

    def values(self, states: NDArray[Any], /) -> Floats: ...

    def gradient(self, states: NDArray[Any], coefficients: Floats, /) -> Floats: ...


@dataclass(kw_only=True)
class QNN(Model):
    epochs: int = 100
    patience: int = 10
    batches: int = 3
    """Steps in an epoch. A step costs about the same for any number of rows."""
    learning_rate: float = 0.03
    loss: Literal["absolute", "squared"] = "absolute"
    bandwidth: float = 0.5
    """Radians of rotation for each standard deviation that a component adds to the target."""

    stops_early: ClassVar[bool] = True

    def fit(self, rows: Rows, validation: Rows | None = None) -> None:
        self._state: dict[str, NDArray[Any]] = {
            "centre": rows.features.mean(axis=0),
            "projection": self.bandwidth * _pls_projection(rows.features, rows.target),
            "spread": np.array(rows.target.std()),
        }
        self._learn(self._examples(rows), self._examples(validation) if validation else None)

    def predict(self, rows: Rows) -> Floats:
        return self._run(self._angles(rows)) * self._state["spread"]

    def chosen(self) -> ModelSettings:
        return {"epochs": int(self._state["epochs"])}

    def save(self) -> Files:
        np.savez(buffer := io.BytesIO(), allow_pickle=False, **self._state)
        return {WEIGHTS_FILE: buffer.getvalue()}

    def load(self, files: Files) -> None:
        self._state = dict(np.load(io.BytesIO(files[WEIGHTS_FILE]), allow_pickle=False))

    def _angles(self, rows: Rows) -> Floats:
        """Within a quarter turn either way, so that an outlier cannot wrap around."""
        return np.arctan((rows.features - self._state["centre"]) @ self._state["projection"])

    def _examples(self, rows: Rows) -> Examples:
        return self._encode(self._angles(rows)), rows.target / self._state["spread"]

    def _run(self, angles: Floats) -> Floats:
        weights, scale, offset = _unpack(self._state["parameters"])
        return scale * self._read_out(angles, weights) + offset

    def _encode(self, angles: Floats) -> NDArray[Any]:
        return circuit.encoded_states(angles)

    def _layers(self, weights: Floats) -> Layers:
        return VariationalLayers(weights)

    def _read_out(self, angles: Floats, weights: Floats) -> Floats:
        return circuit.read_out(angles, weights)

    def _initial_weights(self, random: np.random.Generator) -> Floats:
        """Weights with which the output follows the first component.

        Near 0 the four CNOT ladders cancel, and a quarter turn makes the read-out a sine.
        """
        weights = random.normal(0, 0.1, WEIGHTS)
        weights[0] -= np.pi / 2
        return weights

    def _learn(self, train: Examples, validation: Examples | None) -> None:
        states, target = train
        random = np.random.default_rng(self.seed)
        weights = self._initial_weights(random)
        parameters = np.append(weights, _fit_line(self._layers(weights).values(states), target))
        optimiser = qml.AdamOptimizer(self.learning_rate)
        best_loss, best_epoch, best = np.inf, 0, parameters
        for epoch in range(1, self.epochs + 1):
            for batch in np.array_split(random.permutation(len(target)), self.batches):
                gradient = self._gradient(parameters, states[batch], target[batch])
                (parameters,) = optimiser.apply_grad(
                    (gradient,), (qml.numpy.array(parameters, requires_grad=True),)
                )
                parameters = np.asarray(parameters)
            # With nothing to validate on, every epoch counts as better than the last.
            loss = self._loss(parameters, *validation) if validation else -epoch
            if loss < best_loss:
                best_loss, best_epoch, best = loss, epoch, parameters
            elif epoch - best_epoch >= self.patience:
                break
        self._state |= {"parameters": best, "epochs": np.array(best_epoch)}

    def _loss(self, parameters: Floats, states: NDArray[Any], target: Floats) -> float:
        weights, scale, offset = _unpack(parameters)
        errors = scale * self._layers(weights).values(states) + offset - target
        return float((np.abs(errors) if self.loss == "absolute" else errors**2).mean())

    def _gradient(self, parameters: Floats, states: NDArray[Any], target: Floats) -> Floats:
        weights, scale, offset = _unpack(parameters)
        layers = self._layers(weights)
        values = layers.values(states)
        errors = scale * values + offset - target
        d_values = (np.sign(errors) if self.loss == "absolute" else 2 * errors) / len(errors)
        return np.append(
            scale * layers.gradient(states, d_values), [d_values @ values, d_values.sum()]
        )


def _unpack(parameters: Floats) -> tuple[Floats, float, float]:
    """The circuit's weights, and the scale and offset of its read-out."""
    return parameters[:-2], parameters[-2], parameters[-1]


def _pls_projection(features: Floats, target: Floats) -> Floats:
    """(features, qubits): the partial least squares directions.

    Each is scaled by its loading on the target, so that a noisy one barely rotates its qubit.
    """
    count = min(QUBITS, np.linalg.matrix_rank(features - features.mean(axis=0)))
    with warnings.catch_warnings(action="ignore"):  # Fewer directions may explain everything.
        fitted = PLSRegression(count, scale=False).fit(features, target)
    directions = fitted.x_rotations_ * fitted.y_loadings_
    return np.pad(directions / target.std(), ((0, 0), (0, QUBITS - count)))


def _fit_line(values: Floats, target: Floats) -> Floats:
    """The scale and offset that take `values` nearest to the target."""
    return np.linalg.lstsq(np.column_stack([values, np.ones_like(values)]), target)[0]

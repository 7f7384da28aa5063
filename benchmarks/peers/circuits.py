"""Curvecast's circuits on `default.qubit`, with PennyLane's own gradients and kernel matrix."""

import time
from functools import partial
from typing import Any

import numpy as np
import pennylane as qml

from app.forecasting.arrays import Floats
from app.forecasting.models.quantum.circuit import DEVICE, WEIGHTS, WIRES, encode, read_out
from benchmarks.harness import seconds_of
from benchmarks.peers import Json, answer

GRADIENTS = {"parameter shift, broadcast over rows": "parameter-shift", "backprop": "backprop"}


def train(method: str, angles: Floats, target: Floats, settings: Json) -> None:
    circuit = qml.QNode(read_out.func, DEVICE, diff_method=method)

    def loss(parameters: Any, batch: Any) -> Any:
        values = circuit(angles[batch], parameters[:WEIGHTS])
        return qml.math.mean((parameters[-2] * values + parameters[-1] - target[batch]) ** 2)

    random = np.random.default_rng(0)
    parameters = qml.numpy.array([*random.normal(0, 0.1, WEIGHTS), 1, 0], requires_grad=True)
    optimiser = qml.AdamOptimizer(settings["learning_rate"])
    for _ in range(settings["epochs"]):
        for batch in np.array_split(random.permutation(len(target)), settings["batches"]):
            parameters = optimiser.step(loss, parameters, batch=batch)


def _overlap(first: Floats, second: Floats) -> Any:
    encode(first)
    qml.adjoint(encode)(second)
    return qml.probs(WIRES)


def kernel(angles: Floats) -> Floats:
    overlap = qml.QNode(_overlap, DEVICE, diff_method=None)
    return qml.kernels.square_kernel_matrix(
        angles, lambda first, second: overlap(first, second)[0], assume_normalized_kernel=True
    )


def main(job: Json) -> Json:
    angles, target = np.arctan(job["features"]), np.array(job["target"])
    result: Json = {}
    for name, method in GRADIENTS.items():
        train(method, angles[:4], target[:4], job["settings"] | {"epochs": 1, "batches": 1})
        result[name] = seconds_of(partial(train, method, angles, target, job["settings"]))
    kernel(angles[:2])
    started = time.perf_counter()
    matrix = kernel(np.array(job["kernel_angles"]))
    return result | {"pairwise kernel": time.perf_counter() - started, "matrix": matrix.tolist()}


if __name__ == "__main__":
    answer(main)

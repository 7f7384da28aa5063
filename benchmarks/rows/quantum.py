"""The QNN's training and the quantum kernel, beside PennyLane's usual ways to the same circuits."""

from collections.abc import Iterator

import numpy as np

from app.forecasting.models.quantum.circuit import QUBITS
from benchmarks.harness import Line, Run, duration, times
from benchmarks.programs import OUR_PYTHON, run_program
from benchmarks.samples import FIRST_SEED


def quantum(run: Run) -> Iterator[Line]:
    """Each side has one core, as the quantum worker does."""
    rows, epochs, kernel_rows = run.size((900, 10, 100), (30, 1, 8))
    random = np.random.default_rng(FIRST_SEED)
    features = random.normal(size=(rows, QUBITS))
    job = {
        "features": features.tolist(),
        "target": (features[:, 0] + random.normal(size=rows)).tolist(),
        "settings": {"epochs": epochs, "batches": 3, "learning_rate": 0.03},
        "kernel_angles": np.arctan(features[:kernel_rows]).tolist(),
    }
    ours, our_usage = run_program(OUR_PYTHON, "ours.circuits", job)
    theirs, their_usage = run_program(OUR_PYTHON, "peers.circuits", job)
    if not np.allclose(ours["matrix"], theirs["matrix"]):
        raise RuntimeError("The two kernels differ, so their times cannot be compared.")

    training = f"QNN training on one core: {rows} rows, epochs {epochs}"
    kernel = f"The quantum kernel on one core: {kernel_rows} rows"
    for work, seconds, method, goal in (
        (training, ours["training"], "parameter shift, broadcast over rows", 100),
        (training, ours["training"], "backprop", None),
        (kernel, ours["kernel"], "pairwise kernel", 100),
    ):
        ratio = theirs[method] / seconds
        yield Line(
            work,
            f"{duration(seconds)}: {times(ratio)} as fast",
            f"PennyLane's {method}: {duration(theirs[method])}",
            f"{our_usage.memory}; PennyLane {their_usage.memory}",
            f"{goal} times as fast" if goal else "",
            ratio >= goal if goal else None,
        )

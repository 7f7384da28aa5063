"""The QNN's whole fit, feature reduction and encoding included, and the fidelity kernel."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from app.forecasting.arrays import Floats
from app.forecasting.data.rows import Rows
from app.forecasting.models.quantum.circuit import encoded_states
from app.forecasting.models.quantum.matrices import fidelities
from app.forecasting.models.quantum.qnn import QNN
from benchmarks.harness import seconds_of
from benchmarks.peers import Json, answer


@dataclass(frozen=True)
class Table:
    """All that the QNN reads of its rows."""

    features: Floats
    target: Floats


def main(job: Json) -> Json:
    rows = cast(Rows, Table(np.array(job["features"]), np.array(job["target"])))
    angles = np.array(job["kernel_angles"])
    QNN(epochs=1).fit(rows)  # A first call is not counted, on either side.
    matrix = fidelities(encoded_states(angles))
    return {
        "training": seconds_of(lambda: QNN(loss="squared", **job["settings"]).fit(rows)),
        "kernel": seconds_of(lambda: fidelities(encoded_states(angles))),
        "matrix": matrix.tolist(),
    }


if __name__ == "__main__":
    answer(main)

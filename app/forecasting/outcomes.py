"""What is added to test predictions once they are all in: their means, and the series' events."""

from collections.abc import Sequence

import numpy as np

from app.forecasting.data.design import Design
from app.forecasting.data.series import Table
from app.forecasting.events.detectors import UNRANKED, flagged
from app.forecasting.mean import means


def complete(design: Design, runs: Sequence[tuple[str, Table]]) -> None:
    """Fill in `expected`, `one_off`, `misread` and `unranked` on the test rows, in place.

    Each run is a model's name and its predictions for the series.
    """
    models, tables = zip(*runs, strict=True)
    first = tables[0]
    rows, history = first[first["tested"]], design.history
    origins = rows["origin"]
    medians = np.array([table["forecast"][table["tested"]] for table in tables])
    expected = means(design, origins, medians, [[model] for model in models])
    real = history.real.log_at(origins + design.horizon) - history.series.log_at(origins)
    shared = {
        "one_off": np.where(np.isclose(real, rows["actual"], 0, 1e-12), 0, real - rows["actual"]),
        "misread": history.misread(origins, design.horizon),
        "unranked": design.protocol.mends and flagged(history, origins, UNRANKED),
    }
    for table, own in zip(tables, expected, strict=True):
        for column, values in {"expected": own, **shared}.items():
            table[column][table["tested"]] = values

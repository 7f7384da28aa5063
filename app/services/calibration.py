"""The interval around a served forecast, from its benchmark's out-of-sample errors."""

import numpy as np
from sqlalchemy import Connection

from app.errors import NotFound
from app.forecasting import intervals
from app.forecasting.predictions import COLUMNS, averaged
from app.forecasting.series import Table
from app.services.recipes import Recipe
from app.store import benchmarks
from app.store.database import Record

LENDERS = 20


def past_errors(connection: Connection, record: Record, recipe: Recipe) -> Table:
    """What this very average predicted; for a series that was not tested, on other series."""
    if recipe.borrowed:
        ((model, benchmark_id),) = recipe.benchmarks.items()
        members = benchmarks.members_of(connection, benchmark_id)
        names = [each.name for each in members if each.kind == record.kind and each.snapshot]
        found = benchmarks.predictions(
            connection, benchmark_id, [model], names[:: len(names) // LENDERS + 1]
        )
        together = np.concatenate([np.empty(0, COLUMNS), *(each[model] for each in found.values())])
        return together[np.argsort(together["known_at"], kind="stable")]
    tables = []
    for model, benchmark_id in recipe.benchmarks.items():
        if not (found := benchmarks.predictions(connection, benchmark_id, [model], [record.name])):
            raise NotFound(f"Benchmark {benchmark_id} was superseded and pruned. Use a newer one.")
        tables.append(found[record.name][model])
    return (
        tables[0] if len(tables) == 1 else averaged(np.full(len(tables), 1 / len(tables)), tables)
    )


def interval(
    history: Table, as_of: int, forecast: float, scale: float, previous: float, level: float
) -> tuple[float, float]:
    row = np.zeros(1, COLUMNS)
    # Every stored error is known by now, even another series' from after this one's last row.
    row["origin"] = history["known_at"].max(initial=as_of)
    row["forecast"], row["scale"], row["previous"] = forecast, scale, previous
    lower, upper = intervals.bounds(history, row, level)
    return float(lower[0]), float(upper[0])

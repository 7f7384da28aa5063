"""The interval around a served forecast, from the series' own out-of-sample errors."""

import numpy as np
from sqlalchemy import Connection

from app.errors import NotFound
from app.forecasting import intervals, untested
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import COLUMNS, averaged
from app.forecasting.data.series import Series, Table
from app.forecasting.protocols import PROTOCOLS
from app.services.forecasts.choose_models import Recipe
from app.store import benchmarks, series
from app.store.database import Record
from app.times import HOUR


def newest_design(connection: Connection, record: Record, recipe: Recipe) -> Design:
    """Over the whole history, since a model may look back as far as it did in testing."""
    whole = Series.from_frame(record.name, record.kind, series.observations(connection, record.id))
    return Design.at_newest(whole, PROTOCOLS[recipe.protocol], recipe.horizon_hours * HOUR)


def past_errors(
    connection: Connection, record: Record, recipe: Recipe, design: Design | None = None
) -> Table:
    """What this very average predicted in its benchmarks, or else on the series' recent past."""
    if not recipe.tested:
        return untested.own_errors(
            design or newest_design(connection, record, recipe), recipe.model
        )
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
    row["origin"], row["forecast"], row["scale"], row["previous"] = as_of, forecast, scale, previous
    lower, upper = intervals.bounds(history, row, level)
    return float(lower[0]), float(upper[0])

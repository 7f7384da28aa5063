"""Reading and deleting pools and coins."""

from typing import Any

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.series import Kind, Series, apy_pct
from app.forecasting.data.summary import thinned
from app.forecasting.events.history import History
from app.schemas.series import Chart, Line, SeriesChange, SeriesDetail, SeriesInfo, SeriesList
from app.schemas.syncs import Sync
from app.services.operations.retention import pruning
from app.services.runtime import Runtime
from app.services.series.lookup import require
from app.services.series.status import in_force
from app.sources import catalogue
from app.store import forecasts, series
from app.store.database import Record, revise
from app.times import DAY, HOUR

BASE_YIELD = "Growth of the virtual price: base yield, without token rewards."
CRYPTO_POOL = (
    "Growth of the virtual price, without token rewards. A crypto pool spends part of its fees on "
    "rebalancing, so this is not the base APY that Curve shows."
)
COIN_PRICE = "The change in the coin's price. It is a return, not a yield."


def meaning(record: Record) -> str:
    if record.kind == "coin":
        return COIN_PRICE
    listing = record.listing or dict(catalogue.find("pool", record.name) or {})
    return CRYPTO_POOL if listing.get("crypto_pool") else BASE_YIELD


def list_series(runtime: Runtime, kind: Kind) -> SeriesList:
    with runtime.database.read() as connection:
        records = series.listed(connection, kind)
    return SeriesList(items=[SeriesInfo(**_described(each)) for each in records])


def detail(runtime: Runtime, kind: Kind, name: str) -> SeriesDetail:
    with runtime.database.read() as connection:
        record = require(connection, kind, name)
        trained = [each._asdict() for each in forecasts.trained(connection, record.id)]
    sync = Sync(**record._asdict()) if record.status else None
    return SeriesDetail.model_validate(_described(record) | {"sync": sync, "trained": trained})


def observations(
    runtime: Runtime, kind: Kind, name: str, after: int | None = None, limit: int | None = None
) -> tuple[Record, pd.DataFrame]:
    with runtime.database.read() as connection:
        record = require(connection, kind, name)
        frame = series.observations(connection, record.id, after, limit)
    start = 0 if after is None else int(np.searchsorted(frame["time"], after, side="right"))
    return record, frame.iloc[start:].iloc[:limit]


def history(runtime: Runtime, kind: Kind, name: str, points: int, days: int | None) -> Chart:
    with runtime.database.read() as connection:
        record = require(connection, kind, name)
        whole = Series.from_frame(name, kind, series.observations(connection, record.id))
    start = record.last - days * DAY if days and record.last else None
    shown = slice(np.searchsorted(whole.times, start) if start else 0, None)
    times = whole.times[shown]
    past = History.of(whole) if len(times) else History(whole)
    growth = past.mended.growth(times, DAY) if len(times) else np.empty(0)
    daily = apy_pct(growth, DAY) if kind == "pool" else 100 * np.expm1(growth)
    known = np.isfinite(daily) & ~past.noisy(times)
    return Chart(
        simulated=record.simulated,
        price=_line(times, whole.values[shown], points),
        daily=_line(times[known], daily[known], points),
    )


def change(runtime: Runtime, kind: Kind, name: str, asked: SeriesChange) -> SeriesDetail:
    if values := asked.model_dump(exclude_unset=True):
        with runtime.database.write() as connection:
            series.change(connection, require(connection, kind, name).id, **values)
            revise(connection)
    return detail(runtime, kind, name)


def delete(runtime: Runtime, kind: Kind, name: str) -> None:
    """Its observations, artifacts and track record go. Leaderboards that it was in stay."""
    with pruning(runtime) as connection:
        series.remove(connection, require(connection, kind, name).id)


def _described(record: Record) -> dict[str, Any]:
    flags = in_force(record)
    return {
        **record._asdict(),
        **record.summary,
        "flags": [*flags],
        "stale": "stale" in flags or not record.observations,
        "source": record.listing["source"] if record.listing else "upload",
        "meaning": meaning(record),
        "spacing_hours": record.spacing / HOUR if record.observations > 1 else None,
        "last_sync": record.succeeded,
        "last_error": record.error,
    }


def _line(times: Ints, values: Floats, points: int) -> Line:
    kept = thinned(values, points)
    return Line(times=times[kept].tolist(), values=values[kept].tolist())

"""Reading pools and coins: their details, observations, events and charts."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.series import apy_pct, percent
from app.forecasting.data.summary import thinned
from app.forecasting.events.detectors import events
from app.forecasting.events.history import History
from app.forecasting.targets import Kind
from app.schemas.series import (
    Chart,
    EventList,
    Line,
    SeriesDetail,
    SeriesInfo,
    SeriesList,
)
from app.schemas.syncs import Sync
from app.services.runtime import Runtime
from app.services.series.lookup import require
from app.services.series.status import extent, feed_events, in_force, meaning
from app.store import forecasts, series
from app.store.tables import Json, SeriesRow
from app.times import DAY, HOUR


def list_series(runtime: Runtime, kind: Kind) -> SeriesList:
    with runtime.database.read() as session:
        records = series.listed(session, kind)
    return SeriesList(items=[SeriesInfo(**_info(each)) for each in records])


def detail(runtime: Runtime, kind: Kind, name: str) -> SeriesDetail:
    with runtime.database.read() as session:
        record = require(session, kind, name)
        trained = [
            {"model": model, "benchmark": benchmark_id, **spec.to_dict()}
            for model, spec, benchmark_id in forecasts.trained(session, record.id)
        ]
    sync = Sync.of(record.sync, name=record.name) if record.sync else None
    return SeriesDetail(**_info(record), listing=record.listing, sync=sync, trained=trained)


def observations(
    runtime: Runtime, kind: Kind, name: str, after: int | None = None, limit: int | None = None
) -> tuple[SeriesRow, pd.DataFrame]:
    with runtime.database.read() as session:
        record = require(session, kind, name)
        frame = series.observations(session, record.id, after, limit)
    start = 0 if after is None else int(np.searchsorted(frame["time"], after, side="right"))
    return record, frame.iloc[start:].iloc[:limit]


def list_events(runtime: Runtime, kind: Kind, name: str) -> EventList:
    record, history = _history(runtime, kind, name)
    found = events(history) if record.observations else []
    items = sorted([*found, *feed_events(record)], key=lambda each: each.start)
    return EventList(items=[*map(asdict, items)], simulated=record.simulated)


def chart(runtime: Runtime, kind: Kind, name: str, points: int, days: int | None) -> Chart:
    record, history = _history(runtime, kind, name)
    since = record.last_time - days * DAY if days and record.last_time else 0
    shown = slice(np.searchsorted(history.series.times, since), None)
    times = history.series.times[shown]
    growth = history.cleaned.growth(times, DAY) if len(times) else np.empty(0)
    daily = apy_pct(growth, DAY) if record.target.is_yield else percent(growth)
    known = np.isfinite(daily) & ~history.noisy(times)
    return Chart(
        simulated=record.simulated,
        price=_line(times, history.series.values[shown], points),
        daily=_line(times[known], daily[known], points),
    )


def _history(runtime: Runtime, kind: Kind, name: str) -> tuple[SeriesRow, History]:
    with runtime.database.read() as session:
        record = require(session, kind, name)
        whole = series.load(session, record)
    return record, History.of(whole)


def _info(record: SeriesRow) -> Json:
    flags, sync = in_force(record), record.sync
    return {
        **record.summary,
        **extent(record),
        "kind": record.kind,
        "simulated": record.simulated,
        "denomination": record.denomination,
        "flags": [*flags],
        "stale": "stale" in flags or not record.observations,
        "source": record.listing["source"] if record.listing else "upload",
        "meaning": meaning(record),
        "spacing_hours": record.spacing / HOUR if record.spacing and record.span else None,
        "last_sync": sync and sync.succeeded,
        "last_error": sync and sync.error,
    }


def _line(times: Ints, values: Floats, points: int) -> Line:
    kept = thinned(values, points)
    return Line(times=times[kept].tolist(), values=values[kept].tolist())

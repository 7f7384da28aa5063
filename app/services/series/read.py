"""Reading pools and coins: their details, observations and events."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from app.forecasting.data.covariates import covariates_among, shown_names
from app.forecasting.data.series import priced_rows
from app.forecasting.events.detectors import events, quote_events
from app.forecasting.events.history import History
from app.forecasting.targets import TARGETS, TOTAL_YIELD, Kind, TargetName
from app.forecasting.total_yield.index import to_series
from app.schemas.series import (
    EventList,
    SeriesDetail,
    SeriesInfo,
    SeriesList,
)
from app.services.runtime import Runtime
from app.services.series.lookup import require, target_or_own
from app.services.series.status import extent, feed_events, in_force, meaning
from app.services.syncs.submit import described
from app.store import forecasts, series
from app.store.tables import Json, SeriesRow
from app.times import HOUR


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
    sync = described(record) if record.sync else None
    return SeriesDetail(**_info(record), listing=record.listing, sync=sync, trained=trained)


def observations(
    runtime: Runtime,
    kind: Kind,
    name: str,
    target: TargetName | None,
    after: int | None,
    limit: int | None,
) -> tuple[SeriesRow, pd.DataFrame, bool]:
    """A page, and whether more follow. Rows that hold only quotes belong to total yield."""
    with runtime.database.read() as session:
        record = require(session, kind, name)
        frame = series.observations(session, record.id, after, None if record.has_quotes else limit)
    if not target_or_own(record, target).has_parts:
        frame = priced_rows(frame)
    start = 0 if after is None else int(np.searchsorted(frame["time"], after, side="right"))
    page = frame.iloc[start:].iloc[:limit]
    return record, page.rename(columns=shown_names(page.columns)), start + len(page) < len(frame)


def list_events(runtime: Runtime, kind: Kind, name: str) -> EventList:
    with runtime.database.read() as session:
        record = require(session, kind, name)
        frame = series.observations(session, record.id)
    found = events(History.of(to_series(name, record.target, frame))) if len(frame) else []
    if record.has_quotes and not record.target.has_parts:
        found += quote_events(History.of(to_series(name, TOTAL_YIELD, frame)))
    items = sorted([*found, *feed_events(record, record.target)], key=lambda each: each.start)
    return EventList(items=[*map(asdict, items)], simulated=record.simulated)


def _info(record: SeriesRow) -> Json:
    flags, sync = in_force(record, record.target), record.sync
    spacing = record.spacing if record.observations > 1 else None
    return {
        **record.summary,
        **extent(record),
        "columns": [*shown_names(record.columns).values()],
        "covariates": covariates_among(record.columns),
        "candles": record.candles,
        "kind": record.kind,
        "simulated": record.simulated,
        "denomination": record.denomination,
        "flags": [*flags],
        "stale": "stale" in flags or not record.observations,
        "source": record.listing["source"] if record.listing else "upload",
        "meaning": meaning(record, record.target),
        "targets": [name for name, target in TARGETS.items() if record.has(target)],
        "has_quotes": record.has_quotes,
        "spacing_hours": spacing / HOUR if spacing else None,
        "last_sync": sync and sync.succeeded,
        "last_error": sync and sync.error,
    }

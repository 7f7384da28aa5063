"""Storing observations, all or nothing."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.errors import Conflict, Invalid, TooLarge
from app.forecasting.health import summarise
from app.forecasting.metrics import finite
from app.forecasting.series import DAY, HOUR, Kind, Series
from app.schemas.series import Stored, TableOptions, TableUpload, Upload, UploadOptions
from app.services.merging import Merged, merge
from app.services.names import choices, normalised
from app.services.runtime import Runtime
from app.sources import catalogue
from app.sources.files import Reading, read_file
from app.store import forecasts, series
from app.store.database import Record, revise

MAX_STORED_SERIES = 10_000
LONGEST_HORIZON = 7 * DAY


def upload(runtime: Runtime, kind: Kind, name: str, data: bytes, options: UploadOptions) -> Upload:
    name = normalised(name)
    reading = read_file(data, kind, options)
    labels = list(reading.frames)
    matching = labels if len(labels) == 1 else [each for each in labels if normalised(each) == name]
    if len(matching) != 1:
        raise Invalid(
            f"The file holds {len(labels)} series ({choices(labels)}). Name one of them, or store "
            f"them all with POST /{kind}s/observations."
        )
    (stored,) = _store(runtime, kind, {name: matching[0]}, reading, options)
    return Upload(**dict(stored), read=reading.how)


def upload_table(runtime: Runtime, kind: Kind, data: bytes, options: TableOptions) -> TableUpload:
    reading = read_file(data, kind, options)
    only_name = options.name if len(reading.frames) == 1 else None
    if "" in reading.frames and not only_name:
        raise Invalid(
            "No column names each row's series. Give ?series_column=, or upload one series with "
            f"POST /{kind}s/{{name}}/observations."
        )
    labels: dict[str, str] = {}
    for label in reading.frames:
        if (other := labels.setdefault(normalised(only_name or label), label)) != label:
            raise Invalid(
                f"{other!r} and {label!r} are the same name. Rename one, or spell both alike."
            )
    items = _store(runtime, kind, labels, reading, options)
    totals = {
        key: sum(getattr(each, key) for each in items) for key in ("added", "unchanged", "skipped")
    }
    return TableUpload(items=items, simulated=items[0].simulated, read=reading.how, **totals)


def find_or_create(connection: Connection, kind: Kind, name: str, simulated: bool) -> Record:
    record = series.find(connection, kind, name)
    if record is None:
        if series.count(connection) >= MAX_STORED_SERIES:
            raise TooLarge(f"There are {MAX_STORED_SERIES:,} series already. Delete some first.")
        listed = None if simulated else catalogue.find(kind, name)
        unit = listed.denomination if listed else None
        return series.create(connection, kind, name, simulated=simulated, denomination=unit)
    if record.simulated != simulated:
        held, given = ("simulated", "real") if record.simulated else ("real", "simulated")
        raise Conflict(
            f"The {kind} {name!r} is {held}, and cannot take {given} data. "
            f"Use another name, such as {name}-{given}."
        )
    return record


def add(connection: Connection, record: Record, frame: pd.DataFrame, overwrite: bool) -> Merged:
    merged = merge(series.observations(connection, record.id), frame, record.kind, overwrite)
    if merged.first_change is not None:
        whole = Series.from_frame(record.name, record.kind, merged.frame)
        series.rewrite(connection, record.id, merged.frame, merged.first_change)
        series.change(
            connection,
            record.id,
            version=record.version + 1,
            spacing=whole.spacing,
            summary=summarise(whole),
            **_extent(merged.frame),
        )
        last_unchanged = int(whole.times[max(merged.first_change - 1, 0)])
        _score_forecasts(connection, record.id, whole, since=last_unchanged - LONGEST_HORIZON)
        revise(connection)
    return merged


def _store(
    runtime: Runtime, kind: Kind, labels: dict[str, str], reading: Reading, options: UploadOptions
) -> list[Stored]:
    stored, simulated = [], options.simulated or reading.simulated
    with runtime.database.write() as connection:
        for name, label in labels.items():
            record, frame = find_or_create(connection, kind, name, simulated), reading.frames[label]
            try:
                merged = add(connection, record, frame, options.overwrite)
            except Conflict as conflict:
                raise Conflict(f"{name}: {conflict}") from None
            if options.denomination:
                series.change(connection, record.id, denomination=options.denomination)
                revise(connection)
            stored.append(
                Stored(
                    name=name,
                    simulated=simulated,
                    added=merged.added,
                    updated=merged.updated,
                    unchanged=len(frame) - merged.added - merged.updated,
                    skipped=reading.skipped.get(label, 0),
                    **_extent(merged.frame),
                )
            )
    return stored


def _extent(frame: pd.DataFrame) -> dict[str, Any]:
    first, last = frame["time"].iloc[[0, -1]].tolist()
    return {"observations": len(frame), "first": first, "last": last}


def _score_forecasts(connection: Connection, series_id: int, whole: Series, since: int) -> None:
    """Fill in what happened, for each served forecast that the new rows may bear on."""
    by_horizon = defaultdict(list)
    for each in forecasts.to_score(connection, series_id, since):
        by_horizon[each.horizon_hours * HOUR].append(each)
    for horizon, served in by_horizon.items():
        growth, _ = whole.outcomes(np.array([each.as_of for each in served]), horizon)
        actuals = {each.id: finite(actual) for each, actual in zip(served, growth, strict=True)}
        forecasts.score(connection, actuals)

"""Storing observations, all or nothing."""

from typing import Any

import pandas as pd
from sqlalchemy import Connection

from app.errors import Conflict, Invalid, TooLarge
from app.forecasting.series import Kind
from app.schemas.uploads import Stored, TableOptions, TableUpload, Upload, UploadOptions
from app.services import derived
from app.services.merging import Merged, merge
from app.services.names import choices, normalised
from app.services.runtime import Runtime
from app.sources import catalogue
from app.sources.files import Reading, read_file
from app.store import series
from app.store.database import Record, revise

MAX_STORED_SERIES = 10_000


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
        series.rewrite(connection, record.id, merged.frame, merged.first_change)
        derived.refresh(connection, record, merged.frame, revised=merged.updated > 0)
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

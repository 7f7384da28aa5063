"""Storing observations, all or nothing."""

from typing import Any

import pandas as pd
from sqlalchemy import Connection

from app.errors import Conflict, Invalid, TooLarge
from app.forecasting.data.series import Kind
from app.schemas.uploads import Stored, TableOptions, TableUpload, Upload, UploadOptions
from app.services.runtime import Runtime
from app.services.series import save as derived
from app.services.series.agreement import disagreement
from app.services.series.lookup import choices, normalised, require
from app.services.series.merge import Merged, merge, swap
from app.services.syncs import coverage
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
    if record and record.version == 0 and record.status not in series.SYNCING:
        series.remove(connection, record.id)  # All that a failed first sync left.
        record = None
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


def save(connection: Connection, record: Record, merged: Merged, **facts: Any) -> None:
    """Every change of rows ends here. `facts` are columns of the series to set first."""
    if changed := {name: value for name, value in facts.items() if value != getattr(record, name)}:
        series.change(connection, record.id, **changed)
        revise(connection)
        record = require(connection, record.kind, record.name)
    if merged.first_change is not None:
        series.rewrite(connection, record.id, merged.frame, merged.first_change)
        derived.refresh(connection, record, merged.frame, bool(merged.updated or merged.removed))


def _store(
    runtime: Runtime, kind: Kind, labels: dict[str, str], reading: Reading, options: UploadOptions
) -> list[Stored]:
    stored, simulated = [], options.simulated or reading.simulated
    with runtime.database.write() as connection:
        for name, label in labels.items():
            record, frame = find_or_create(connection, kind, name, simulated), reading.frames[label]
            try:
                merged = _merged(connection, record, frame, options)
            except Conflict as conflict:
                raise Conflict(f"{name}: {conflict}") from None
            if record.status:
                series.forget_failed_attempt(connection, record.id)
                record = require(connection, kind, name)
            held = record.denomination if record.observations else None
            unit = options.denomination or held or reading.denominations.get(label)
            save(connection, record, merged, denomination=unit or record.denomination)
            stored.append(
                Stored(
                    name=name,
                    simulated=simulated,
                    added=merged.added,
                    updated=merged.updated,
                    unchanged=len(frame) - merged.added - merged.updated,
                    removed=merged.removed,
                    skipped=reading.skipped.get(label, 0),
                    **extent(merged.frame),
                )
            )
    return stored


def _merged(
    connection: Connection, record: Record, frame: pd.DataFrame, options: UploadOptions
) -> Merged:
    stored = series.observations(connection, record.id)
    if options.replace:
        coverage.note_replacement(connection, record, stored, frame)
        return swap(stored, frame)
    found = None if options.overwrite else disagreement(stored, frame, record.kind)
    if found and not (found.in_scale and options.scale):
        cause, remedy = (
            ("The scale disagrees with the stored series", "Give ?scale= to divide the values")
            if found.in_scale
            else (f"These rows look like another {record.kind}'s", "Use another name")
        )
        raise Conflict(
            f"{cause}: the file has {found}. Nothing was stored. {remedy}. If the stored history "
            "is wrong, add ?replace=true to swap it; if both are right, add ?overwrite=true."
        )
    return merge(stored, frame, options.overwrite)


def extent(frame: pd.DataFrame) -> dict[str, Any]:
    first, last = frame["time"].iloc[[0, -1]].tolist() if len(frame) else (None, None)
    return {"observations": len(frame), "first": first, "last": last}

"""Storing an uploaded file, all or nothing."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import pandas as pd
from sqlalchemy.orm import Session

from app.errors import Conflict, Invalid
from app.forecasting.data.covariates import covariate_in
from app.forecasting.data.series import priced_rows
from app.forecasting.targets import Kind, Target
from app.remedies import Remedy, set_option
from app.schemas.uploads import StoredSeries, TableOptions, TableUpload, Upload, UploadOptions
from app.services.runtime import Runtime
from app.services.series.lookup import choices, normalised
from app.services.series.merge import Merged, merge, swap, without_blank_columns
from app.services.series.same_series_check import differing_quotes, disagreement
from app.services.series.save import find_or_create, mark_candles, save
from app.services.series.status import extent
from app.services.syncs import cursors
from app.sources.files import ParsedFile, read_file
from app.sources.names import stored_name
from app.store import series
from app.store.tables import SeriesRow


def upload(runtime: Runtime, kind: Kind, name: str, data: bytes, options: UploadOptions) -> Upload:
    name = normalised(name)
    with runtime.database.read() as session:
        record = series.find(session, kind, name)
    parsed = _read(data, kind, options, name, [record] if record else [])
    labels = list(parsed.frames)
    matching = labels if len(labels) == 1 else [each for each in labels if normalised(each) == name]
    if len(matching) != 1:
        raise Invalid(
            f"The file holds {len(labels)} series ({choices(labels)}). Name one of them.",
            Remedy(action="store_all", kind=kind),
        )
    (stored,) = _store(runtime, kind, {name: matching[0]}, parsed, options)
    return Upload(**dict(stored), read=parsed.how)


def upload_table(runtime: Runtime, kind: Kind, data: bytes, options: TableOptions) -> TableUpload:
    with runtime.database.read() as session:
        records = series.stored(session, kind)
    parsed = _read(data, kind, options, options.name or "", records)
    only_name = options.name if len(parsed.frames) == 1 else None
    if "" in parsed.frames and not only_name:
        raise Invalid(
            "No column names each row's series. Give the one series a name, or "
            "say which column does.",
            set_option("series_column"),
        )
    labels: dict[str, str] = {}
    for label in parsed.frames:
        if (other := labels.setdefault(normalised(only_name or label), label)) != label:
            raise Invalid(
                f"{other!r} and {label!r} are the same name. Rename one, or spell both alike."
            )
    items = _store(runtime, kind, labels, parsed, options)
    totals = {
        key: sum(getattr(each, key) for each in items) for key in ("added", "unchanged", "skipped")
    }
    return TableUpload(items=items, simulated=items[0].simulated, read=parsed.how, **totals)


def _read(
    data: bytes, kind: Kind, options: UploadOptions, name: str, records: Sequence[SeriesRow]
) -> ParsedFile:
    """With the covariates that the file's series have already, unless `replace` names others.

    `records` are the series that it may hold, and `name` is for a file with only one.
    """
    held = {each.name: [*filter(covariate_in, each.columns)] for each in records}

    def keeping(labels: Iterable[str]) -> ParsedFile:
        kept = [column for each in labels for column in held.get(stored_name(each), ())]
        optional = [*dict.fromkeys([*options.optional_covariates, *kept])]
        return read_file(data, kind, options.model_copy(update={"optional_covariates": optional}))

    if options.replace and options.covariates:
        return keeping([])
    labels = [name]
    if any(held[each] for each in held.keys() - {stored_name(name)}):
        with suppress(Invalid):  # Only reading a table tells which series it holds.
            found = [*keeping(held).frames]
            labels = labels if name and len(found) == 1 else found
    return keeping(labels)


def _store(
    runtime: Runtime,
    kind: Kind,
    labels: dict[str, str],
    parsed: ParsedFile,
    options: UploadOptions,
) -> list[StoredSeries]:
    stored, simulated = [], options.simulated or parsed.simulated
    with runtime.database.write() as session:
        for name, label in labels.items():
            record, frame = find_or_create(session, kind, name, simulated), parsed.frames[label]
            try:
                merged = _merged(session, record, frame, options)
            except Conflict as conflict:
                raise conflict.about(name) from None
            if record.sync and record.sync.status == "failed" and not record.listing:
                record.sync = None  # A failed sync says nothing of a series that has no source.
            held = record.denomination if record.observations else None
            unit = options.denomination or held or parsed.denominations.get(label)
            record.denomination = unit or record.denomination
            save(session, record, merged)
            if parsed.how.candles or options.replace or options.candles is False:
                mark_candles(session, record, parsed.how.candles)
            stored.append(
                StoredSeries(
                    simulated=simulated,
                    added=merged.added,
                    updated=merged.updated,
                    unchanged=len(frame) - merged.added - merged.updated,
                    removed=merged.removed,
                    skipped=parsed.skipped.get(label, 0),
                    **extent(record),
                )
            )
    return stored


def _merged(
    session: Session, record: SeriesRow, frame: pd.DataFrame, options: UploadOptions
) -> Merged:
    stored = series.observations(session, record.id)
    if options.replace:
        cursors.note_replacement(record, stored, frame)
        return swap(stored, _with_stored_quotes(stored, frame, record.target))
    if not options.overwrite and (figures := differing_quotes(stored, frame)):
        cause = "These rows look like another pool's"
        raise _refusal(cause, figures, "Use another name, or check the unit of the rates")
    found = None if options.overwrite else disagreement(stored, frame, record.target)
    if found and not (found.in_scale and options.scale):
        cause, advice = (
            ("The scale disagrees with the stored series", "Set the scale that divides the values")
            if found.in_scale
            else (f"These rows look like another {record.kind}'s", "Use another name")
        )
        raise _refusal(cause, f"the file has {found}", advice)
    return merge(stored, frame, options.overwrite)


def _refusal(cause: str, figures: str, advice: str) -> Conflict:
    return Conflict(
        f"{cause}: {figures}. Nothing was stored. {advice}.",
        Remedy(action="replace", or_overwrite=True),
    )


def _with_stored_quotes(stored: pd.DataFrame, new: pd.DataFrame, target: Target) -> pd.DataFrame:
    """Corrected prices keep the rows that hold only quotes, which a plain download leaves out."""
    quotes = stored[stored["value"].isna()]
    overlaps = priced_rows(stored)["time"].between(*new["time"].iloc[[0, -1]]).any()
    if quotes.empty or new["value"].hasnans or not overlaps:
        return new
    found = disagreement(stored, new, target)
    if found and not found.in_scale:
        return new
    return merge(without_blank_columns(quotes), new, overwrite=True).frame

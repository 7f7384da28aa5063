"""What a covariate's name means, and a series with its covariates joined to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import get_args
from zlib import crc32

import numpy as np
import pandas as pd
from sqlalchemy.orm import Session

from app.errors import Invalid, NotFound
from app.forecasting.data.covariates import (
    COLUMN_SCOPE,
    Readings,
    covariate_column,
    covariate_in,
    find_column,
    shown_names,
)
from app.forecasting.targets import Kind
from app.remedies import set_option
from app.services.series.lookup import choices, normalised
from app.store import parquet, series
from app.store.tables import SeriesRow

KINDS: tuple[Kind, ...] = get_args(Kind)


def resolve(session: Session, names: Iterable[str], members: Sequence[SeriesRow]) -> list[str]:
    """As a spec holds them: `gas` for a column, and `coin:eth` for a series.

    So a series that is added later cannot change what a benchmark's names mean.
    """
    return sorted({_resolve(session, name.strip(), members) for name in names})


def source_series(session: Session, covariates: Iterable[str]) -> dict[str, SeriesRow | None]:
    """The series behind each covariate that is one. None if it has been deleted."""
    parts = {each: _split(each) for each in covariates}
    return {
        each: series.find(session, scope, name)
        for each, (scope, name) in parts.items()
        if scope in KINDS
    }


def are_syncing(session: Session, covariates: Iterable[str]) -> bool:
    """Back-fills do not count: one follows another, perhaps for hours."""
    syncs = (each.active_sync for each in source_series(session, covariates).values() if each)
    return any(each and each.purpose != "history" for each in syncs)


def revision(session: Session, covariates: Iterable[str]) -> int:
    """A number that changes with the rows of any series among the covariates; 0 with none."""
    sources = source_series(session, covariates).values()
    versions = [each and (each.id, each.version, each.candles) for each in sources]
    return crc32(repr(versions).encode()) >> 2 if versions else 0  # Its column has 31 bits.


class Joiner:
    """Adds covariates to series, reading each covariate only once."""

    def __init__(self, session: Session, covariates: Sequence[str], simulated: bool) -> None:
        self._session, self._covariates = session, covariates
        self._has_values: dict[str | None, bool] = defaultdict(bool)
        self._sources: dict[str, tuple[int, Readings]] = {}
        for covariate, source in source_series(session, covariates).items():
            if not (source and source.observations):
                raise NotFound(
                    f"The covariate {covariate} was deleted, or has no rows. Add it again, or use "
                    "a benchmark without it."
                )
            _check_real(source, simulated)
            loaded = series.load(session, source, source.target)
            readings = Readings(loaded.times, loaded.values, source.candles)
            self._sources[covariate] = source.id, readings

    def observations(self, record: SeriesRow) -> pd.DataFrame:
        """With a column for each covariate that the series can have, as known at each row."""
        frame = series.observations(self._session, record.id)
        joined = {
            covariate_column(each): readings.known_at(frame["time"].to_numpy(), record.candles)
            for each in self._covariates
            if (readings := self._readings(each, record, frame))
        }
        for column, values in joined.items():
            self._has_values[covariate_in(column)] |= not np.isnan(values).all()
        return frame.assign(**joined)

    @property
    def blank(self) -> list[str]:
        """The covariates that were joined to some series, and had no value at any of their rows."""
        return [name for name, has_values in self._has_values.items() if name and not has_values]

    def snapshot(self, record: SeriesRow) -> str | None:
        """Freeze the series with its covariates, so that workers need nothing else."""
        if not (self._covariates and record.observations):
            return series.snapshot(self._session, record.id)
        return series.store_snapshot(self._session, parquet.encode(self.observations(record)))

    def _readings(self, covariate: str, record: SeriesRow, frame: pd.DataFrame) -> Readings | None:
        """None if the series lacks the column, or is itself the covariate."""
        if covariate in self._sources:
            source_id, readings = self._sources[covariate]
            return None if source_id == record.id else readings
        column = find_column(_split(covariate)[1], frame.columns[2:])
        return Readings.of(frame, column) if column else None


def _resolve(session: Session, text: str, members: Sequence[SeriesRow]) -> str:
    scope, name = _split(text)
    columns = [column for each in members for column in each.columns]
    meanings = []
    if scope in (None, COLUMN_SCOPE) and (column := find_column(name, columns)):
        meanings.append(f"{COLUMN_SCOPE}:{covariate_in(column) or column}")
    stored = (series.find(session, k, normalised(name)) for k in KINDS if scope in (None, k))
    found = [each for each in stored if each and (each.observations or each.active_sync)]
    simulated = members[0].simulated
    meanings += [f"{each.kind}:{each.name}" for each in found if simulated or not each.simulated]
    if len(meanings) > 1:
        raise Invalid(f"The covariate {name!r} is ambiguous. Write {' or '.join(meanings)}.")
    if not meanings:
        for each in found:
            _check_real(each, simulated)
        raise _unknown(session, text, columns)
    plain = meanings[0].removeprefix(f"{COLUMN_SCOPE}:")
    return meanings[0] if _split(plain)[0] else plain


def _split(covariate: str) -> tuple[str | None, str]:
    """`coin:eth` as its scope and its name. A plain name has no scope."""
    scope, _, name = covariate.partition(":")
    return (scope, name) if name and scope in (COLUMN_SCOPE, *KINDS) else (None, covariate)


def _check_real(source: SeriesRow, for_simulated: bool) -> None:
    if source.simulated and not for_simulated:
        raise Invalid(
            f"The {source.kind} {source.name!r} is simulated, and real series never take "
            "simulated covariates. Name a real one."
        )


def _unknown(session: Session, text: str, columns: Sequence[str]) -> Invalid:
    known = [*shown_names(columns).values(), *(each.name for each in series.listed(session))]
    return Invalid(
        f"The covariate {text!r} is no stored series, and no column of the benchmark's series. "
        f"Choose from {choices([*dict.fromkeys(known)])}. A series must be uploaded or synced "
        "first, and a file's column must be kept when it is uploaded.",
        set_option("covariates", text),
    )

"""A backup is a folder: the rows as an SQLite file, its checksum, and the artifacts in use.

That one format moves data between SQLite and Postgres in either direction.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from app.errors import Conflict, Invalid, NotFound, Unavailable
from app.settings import Settings
from app.store import benchmarks, following, retention, series
from app.store.alerts import outbox, watches
from app.store.artifacts import Artifacts, Unusable
from app.store.copy_database import copy_rows
from app.store.database import Database, is_outdated
from app.times import now

DATABASE, CHECKSUM, ARTIFACTS = "curvecast.db", "curvecast.db.sha256", "models_store"


@dataclass(frozen=True)
class Copied:
    series: int
    artifacts: int
    unusable: int
    """Artifacts left out as missing, damaged or outdated. They are retrained when next needed."""


def create(settings: Settings, folder: Path) -> Copied:
    """The database at one moment, even while servers write to it. The folder appears whole."""
    if os.path.lexists(folder):
        raise Conflict(f"{folder} exists already. Name a new folder for the backup.")
    with _configured(settings) as source, _explaining_disk(folder):
        if not source.exists:
            raise NotFound("There is no database to back up. Check CURVECAST_DATABASE_URL.")
        with source.explaining(), source.read() as session:
            if is_outdated(session):
                raise Conflict(
                    "The database is empty, or from an earlier Curvecast. Back it up with the "
                    "version that wrote it."
                )
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent, prefix=".writing-") as scratch:
            draft = Path(scratch, "backup")
            draft.mkdir()
            with _sqlite(draft / DATABASE) as target:
                stores = Artifacts(settings.models_store), Artifacts(draft / ARTIFACTS)
                copied = _copy(source, target, *stores)
            (draft / CHECKSUM).write_text(_checksum(draft / DATABASE))
            draft.rename(folder)
    return copied


def restore(settings: Settings, folder: Path) -> Copied:
    """All or nothing, into an empty database. An earlier version's backup is migrated."""
    if not all((folder / name).is_file() for name in (DATABASE, CHECKSUM)):
        raise NotFound(f"{folder} is not a backup. Name a folder that `curvecast backup` wrote.")
    store = Artifacts(settings.models_store)
    with _explaining_disk(folder), TemporaryDirectory() as scratch:
        working = Path(shutil.copyfile(folder / DATABASE, Path(scratch, DATABASE)))
        if _checksum(working).encode() != (folder / CHECKSUM).read_bytes():
            raise Invalid(f"{folder / DATABASE} has changed since the backup. Use another copy.")
        with _sqlite(working) as source, _configured(settings) as target:
            target.migrate()
            store.prepare()
            _leave_the_past_unsent(source)
            return _copy(source, target, Artifacts(folder / ARTIFACTS), store)


def _leave_the_past_unsent(backup: Database) -> None:
    """The server that was backed up may since have sent what waited, and what happened later."""
    with backup.write() as session:
        outbox.cancel_all(session, "It was waiting in a backup that was restored.")
        for watch in watches.stored(session):
            watch.checked_until = now()


def _copy(
    source: Database, target: Database, source_store: Artifacts, target_store: Artifacts
) -> Copied:
    with source.read() as reading, target.write() as writing:
        if _holds_data(writing):
            raise Conflict(
                "The database holds data already. Set CURVECAST_DATABASE_URL to an empty one."
            )
        copy_rows(reading, writing)
        checksums, unusable = retention.artifact_checksums(writing), 0
        for checksum in checksums:
            try:
                target_store.copy_from(source_store, checksum)
            except Unusable:
                unusable += 1
        return Copied(series.count(writing), len(checksums) - unusable, unusable)


def _holds_data(session: Session) -> bool:
    held = series.count(session), benchmarks.newest(session, 1, None), following.rule(session)
    return any(held) or bool(outbox.newest(session, None, 1))


def _configured(settings: Settings) -> closing[Database]:
    return closing(Database(settings.database_url.get_secret_value()))


@contextmanager
def _sqlite(file: Path) -> Iterator[Database]:
    with closing(Database(URL.create("sqlite", database=str(file)))) as database:
        database.migrate()
        yield database


@contextmanager
def _explaining_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, DBAPIError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise Unavailable(f"Copying {folder} failed: {cause}. Fix that, and try again.") from None


def _checksum(file: Path) -> str:
    """As `sha256sum` writes it, so that `sha256sum --check` can verify a backup."""
    with file.open("rb") as data:
        return f"{file_digest(data, 'sha256').hexdigest()}  {DATABASE}\n"

import json
import shutil
from contextlib import closing

import pytest
from sqlalchemy import func, select

from app import __version__
from app.errors import Conflict, Invalid, NotFound, Unavailable
from app.services.operations import backup
from app.services.series.save import find_or_create
from app.settings import Settings
from app.store import series, tables
from app.store.artifacts import Artifacts
from app.store.database import Database, service_state
from tests.store.make_fixture import FIXTURES


@pytest.fixture
def original(tmp_path):
    """A backup that the `backup` command made of a running server."""
    shutil.unpack_archive(FIXTURES / f"{__version__}.zip", tmp_path / "original")
    return tmp_path / "original"


@pytest.fixture
def settings(database_url, tmp_path):
    return Settings(database_url=database_url, models_store=tmp_path / "restored")


def contents(url):
    with closing(Database(url)) as database, database.read() as session:
        found = {
            table.name: sorted(map(repr, map(tuple, session.execute(select(table)))))
            for table in tables.Base.metadata.sorted_tables
        }
        return found | {"service": service_state(session).retrain_every_hours}


def rows_in(folder):
    """As this version reads them, from a migrated copy."""
    url = f"sqlite:///{shutil.copy(folder / backup.DATABASE, folder.with_suffix('.db'))}"
    with closing(Database(url)) as database:
        database.migrate()
    return contents(url)


def files(folder):
    return {each.relative_to(folder): each.read_bytes() for each in folder.glob("*/*")}


def test_a_round_trip_keeps_every_row_and_artifact(original, settings, database_url, tmp_path):
    restored = backup.restore(settings, original)
    assert (restored.series, restored.unusable) == (1, 0)
    assert backup.create(settings, again := tmp_path / "backups/again") == restored

    assert contents(database_url) == rows_in(again) == rows_in(original)
    assert rows_in(again)["service"] == 48
    held = files(original / backup.ARTIFACTS)
    assert held
    assert files(settings.models_store) == files(again / backup.ARTIFACTS) == held


def test_a_deleted_row_s_id_stays_spent(original, settings, database_url, tmp_path):
    backup.restore(settings, original)
    backup.create(settings, tmp_path / "again")
    for url in (database_url, f"sqlite:///{tmp_path / 'again' / backup.DATABASE}"):
        with closing(Database(url)) as database, database.write() as session:
            assert session.scalar(select(func.max(tables.SeriesRow.id))) == 1
            assert find_or_create(session, "pool", "new", simulated=True).id == 3


def test_a_backup_is_of_one_moment(original, settings, database, tmp_path, monkeypatch):
    backup.restore(settings, original)
    copy_rows = backup.copy_rows

    def copy_after_a_delete(source, target):
        series.count(source)
        with database.write() as session:
            session.delete(session.get(tables.SeriesRow, 1))
        copy_rows(source, target)

    monkeypatch.setattr(backup, "copy_rows", copy_after_a_delete)
    backup.create(settings, tmp_path / "again")
    assert rows_in(tmp_path / "again") == rows_in(original)


def test_nothing_is_overwritten(original, settings, database_url):
    backup.restore(settings, original)
    before = contents(database_url)
    with pytest.raises(Conflict, match="holds data already"):
        backup.restore(settings, original)
    with pytest.raises(Conflict, match="exists already"):
        backup.create(settings, original)
    assert contents(database_url) == before


def test_a_failure_midway_leaves_nothing(original, settings, tmp_path, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Artifacts, "copy_from", full)
        with pytest.raises(Unavailable, match="No space left"):
            backup.restore(settings, original)
    assert backup.restore(settings, original).series == 1

    monkeypatch.setattr(Artifacts, "copy_from", full)
    with pytest.raises(Unavailable, match="No space left"):
        backup.create(settings, tmp_path / "backups/again")
    assert not any((tmp_path / "backups").iterdir())


def test_damage_is_refused_or_reported(original, tmp_path):
    settings = Settings(database_url=f"sqlite:///{tmp_path}/new.db", models_store=tmp_path / "new")
    manifest = next((original / backup.ARTIFACTS).glob("*/manifest.json"))
    manifest.write_text(json.dumps({"format": 1, "files": {}}))
    assert backup.restore(settings, original).unusable == 1

    with (original / backup.DATABASE).open("r+b") as file:
        file.seek(5000)
        file.write(b"damage")
    with pytest.raises(Invalid, match="has changed since the backup"):
        backup.restore(settings, original)
    with pytest.raises(NotFound, match="is not a backup"):
        backup.restore(settings, tmp_path)


def test_a_backup_of_nothing_is_refused(settings, tmp_path):
    with pytest.raises((NotFound, Conflict), match=r"no database|is empty"):
        backup.create(settings, tmp_path / "backups/none")
    assert not any(tmp_path.iterdir())

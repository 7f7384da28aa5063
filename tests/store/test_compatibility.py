"""What each release wrote still opens and serves. `make_fixture.py` writes the fixtures."""

import json
import shutil
from contextlib import closing

import pandas as pd
import pytest
from alembic import command
from sqlalchemy import MetaData, insert, select, text

from app.store.artifacts import FORMAT
from app.store.database import Database, _alembic
from tests.store.make_fixture import FIXTURES
from tests.support.server import Server, until

RELEASES = sorted(FIXTURES.glob("*.zip"))


def test_the_fixtures_are_there_and_small():
    assert RELEASES
    assert all(each.stat().st_size < 500_000 for each in RELEASES)


@pytest.mark.parametrize("release", RELEASES, ids=lambda each: each.stem)
def test_a_release_s_files_open_and_serve_forecasts(release, tmp_path):
    shutil.unpack_archive(release, tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())
    with Server(tmp_path) as server:
        stored = server.get("/pools/kept/observations", limit=10_000)["items"]
        for now, then in zip(stored, expected["observations"], strict=True):
            assert then.items() <= now.items()
        rows = server.get("/leaderboard")["rows"]
        assert {row["model"]: row["skill"] for row in rows} == expected["skill"]

        assert server.get("/pools/kept")["flags"] == ["stale"]
        assert server.get("/benchmarks/1/predictions", model="auto")["items"][0]["scored"]
        assert server.get("/benchmarks/1/ensembles")["rows"]
        assert server.get("/pools/kept/track-record")["rows"][0]["reference"] == "trailing_1d"

        server.upload("kept", pd.DataFrame(expected["newer"]), simulated=True)
        for model, return_pct in expected["return_pct"].items():
            path = f"/pools/kept/forecast?model={model}"
            if expected["format"] == FORMAT:
                # If features or weights have changed meaning since a release, raise FORMAT.
                assert server.get(path)["return_pct"] == pytest.approx(return_pct, rel=1e-4)
            else:  # Its artifacts are retrained from its frozen data.
                until(lambda path=path: server.http.get(path).is_success)


@pytest.mark.parametrize("release", RELEASES, ids=lambda each: each.stem)
def test_every_stored_value_survives_the_migrations(release, database_url, tmp_path):
    shutil.unpack_archive(release, tmp_path)
    with closing(Database(f"sqlite:///{tmp_path}/curvecast.db")) as old, old.read() as connection:
        revision, stored = connection.scalar(text("SELECT * FROM alembic_version")), MetaData()
        stored.reflect(connection)
        tables = [t for t in stored.sorted_tables if t.name not in ("alembic_version", "service")]
        rows = {table: connection.execute(select(table)).mappings().all() for table in tables}
    assert rows[stored.tables["forecasts"]]

    with closing(Database(database_url)) as database:
        with database.write() as connection:
            command.upgrade(_alembic(connection), revision)
            for table in (each for each in tables if rows[each]):
                connection.execute(insert(table), [*map(dict, rows[table])])
        database.migrate()
        with database.read() as connection:
            for table in tables:
                found = connection.execute(select(table)).mappings()
                assert sorted(map(_lasting, found)) == sorted(map(_lasting, rows[table]))


def _lasting(row):
    """A series' version rises, so that its forecasts are made afresh."""
    return repr({name: row[name] for name in row if name != "version" or "issued" in row})

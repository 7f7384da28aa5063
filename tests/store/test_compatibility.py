"""What each release wrote still opens and serves. `make_fixture.py` writes the fixtures."""

import json
import shutil
from contextlib import closing

import pandas as pd
import pytest
from alembic import command
from sqlalchemy import MetaData, insert, select, text

from app.compute.worker.actions import ACTIONS
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE, VIRTUAL_PRICE
from app.store.artifacts import FORMAT
from app.store.database import Database, _alembic
from app.store.tables import Base, BenchmarkRow, MemberRow, TaskRow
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
        assert server.http.put("/pools/kept/watch").json()["flags"] == ["stale"]
        assert server.get("/alerts") == {"items": [], "destinations": []}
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
    with closing(Database(f"sqlite:///{tmp_path}/curvecast.db")) as old, old.read() as session:
        revision, stored = session.scalar(text("SELECT * FROM alembic_version")), MetaData()
        stored.reflect(session.connection())
        tables = [t for t in stored.sorted_tables if t.name not in ("alembic_version", "service")]
        rows = {t.name: [*map(dict, session.execute(select(t)).mappings())] for t in tables}
    assert rows["forecasts"]

    # The fixture lacks these: a coin beside its pool, and tasks that have yet to run.
    benchmark = rows["benchmarks"][0]["id"]
    rows["members"].append({**rows["members"][0], "name": "btc", "kind": "coin", "series_id": None})
    task = {**rows["tasks"][-1], "status": "pending", "action": "describe", "model": "stationarity"}
    rows["tasks"].append(task | {"id": 1_000, "kind": "coin", "series": "btc"})

    with closing(Database(database_url)) as database:
        with database.write() as session:
            command.upgrade(_alembic(session.connection()), revision)
            for table in (each for each in tables if rows[each.name]):
                session.execute(insert(table), rows[table.name])
        database.migrate()
        with database.read() as session:
            for name, before in rows.items():
                after = session.execute(select(Base.metadata.tables[name])).mappings().all()
                assert len(after) == len(before)
                now = [_in_released_form(name, each) for each in after]
                assert all(any(old.items() <= new.items() for new in now) for old in before), name
            assert session.get(MemberRow, (benchmark, "btc")).spec == Spec(COIN_PRICE)
            assert session.get(BenchmarkRow, benchmark).spec == Spec(VIRTUAL_PRICE)
            assert {each.action for each in session.scalars(select(TaskRow))} <= ACTIONS.keys()


def _in_released_form(table, row):
    names = {"first_time": "first", "last_time": "last"}
    names |= {"price": "last", "median": "forecast", "mean": "expected"}
    old = {names.get(name, name): value for name, value in row.items()}
    if spec := row.get("spec"):
        old |= {"protocol": spec.protocol.name, "horizon_hours": spec.horizon_hours}
        old.setdefault("kind", spec.target.kind)
    if table in ("tasks", "artifacts"):
        old |= {"series": row["series"] or "", "model": row["model"] or "stationarity"}
    if table == "tasks":
        actions = {"fit_global": "pool", "stationarity": "describe"}
        old["action"] = actions.get(row["action"], row["action"])
    if table == "series":
        old["version"] -= 2  # Two migrations raise it, so that its forecasts are made afresh.
    return old

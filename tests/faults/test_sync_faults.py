"""A sync whose source hangs, whose database fails, or whose process ends."""

import json
import signal
import subprocess
import threading
import time
from contextlib import closing

import pandas as pd
import pytest
from alembic import command
from sqlalchemy import text

from app.client.local import local
from app.errors import Conflict
from app.sources.catalogue import find
from app.store import parquet, series
from app.store.database import Database, _alembic
from app.times import HOUR
from tests.sources.live import evm, world
from tests.support.server import CURVECAST, environment, until
from tests.support.stand_ins.outside import BinanceStandIn, CurveStandIn
from tests.support.syncing import ended, rows, settings, synced

ADDRESS = "0x" + "ab" * 20


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("app.client.api.POLL_SECONDS", 0.02)


@pytest.fixture
def curve():
    with CurveStandIn(days=200) as stand_in:
        yield stand_in


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    url = f"sqlite:///{tmp_path / 'own.db'}"
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").new_database()
    with closing(Database(url)) as opened:
        opened.url = url
        yield opened


@pytest.fixture
def client(tmp_path, curve, database):
    with local(settings(tmp_path, curve, database_url=database.url)) as connected:
        yield connected


def sync_threads():
    return [each for each in threading.enumerate() if each.name.startswith("sync ")]


def test_a_hanging_sync_holds_up_no_other_and_can_be_cancelled(tmp_path, curve):
    with BinanceStandIn() as binance, local(settings(tmp_path, curve, binance)) as client:
        curve.faults = ["hang"]
        client.post("/pools/frax/sync")
        until(lambda: curve.requests)
        assert synced(client, "btc", "coin")["status"] == "succeeded"
        assert synced(client, "lusd")["status"] == "succeeded"
        assert client.get("/pools/frax/sync")["status"] == "running"

        for _ in range(2):
            assert client.post("/pools/frax/sync/cancel")["status"] == "cancelled"
        assert [each["name"] for each in client.get("/pools")["items"]] == ["lusd"]
        state = synced(client, "frax")  # While the first call still hangs.
        calls = len(curve.requests)
        curve.released.set()
        until(lambda: not sync_threads())
        assert (client.get("/pools/frax/sync"), len(curve.requests)) == (state, calls)
        assert rows(client, "frax") == curve.served("frax")
        with pytest.raises(Conflict, match="nothing to cancel"):
            client.post("/pools/frax/sync/cancel")


def test_shutdown_waits_for_no_source_and_the_next_start_carries_on(tmp_path, curve):
    curve.add(ADDRESS)
    answer, last_month = curve.answer, time.time() - 20 * 86_400

    def hanging_in_the_last_month(path, query, body):
        if int(query.get("end", 0)) > last_month:
            curve.released.wait()
        return answer(path, query, body)

    curve.answer = hanging_in_the_last_month
    with local(settings(tmp_path, curve)) as client:
        client.post("/pools/mine/sync", address=ADDRESS)
        assert until(lambda: client.get("/pools/mine/sync")["added"]) < len(curve.served(ADDRESS))
    curve.released.set()
    with local(settings(tmp_path, curve)) as client:
        client.post("/pools/mine/sync")
        assert ended(client, "mine")["added"] == len(curve.served(ADDRESS))
        assert rows(client, "mine") == curve.served(ADDRESS)


def test_ctrl_c_cancels_every_sync_of_the_command(tmp_path, curve):
    curve.outage = "hang"
    own = environment(curve_url=curve.url, curve_api_url=curve.url)
    with subprocess.Popen([*CURVECAST, "sync", "frax", "lusd"], cwd=tmp_path, env=own) as process:
        until(lambda: len(curve.requests) == 2)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    with local(settings(tmp_path, curve)) as client:
        for name in ("frax", "lusd"):
            assert client.get(f"/pools/{name}/sync")["status"] == "cancelled"


def test_a_permanent_sql_error_fails_the_sync_and_an_outage_does_not(
    client, database, curve, monkeypatch
):
    with database.write() as connection:
        connection.execute(text("ALTER TABLE chunks RENAME TO mislaid"))
    assert "broke off" in synced(client, "usdp")["error"]
    with database.write() as connection:
        connection.execute(text("ALTER TABLE mislaid RENAME TO chunks"))

    rewrite, faults = series.rewrite, [OSError(28, "No space left on device")]

    def rewrite_once_there_is_room(*arguments):
        rewrite(*arguments)
        if faults:
            raise faults.pop()

    monkeypatch.setattr(series, "rewrite", rewrite_once_there_is_room)
    assert synced(client, "usdp")["added"] == len(curve.served("usdp"))
    assert rows(client, "usdp") == curve.served("usdp")

    curve.outage = (400, b"No\x00such pool", {"Content-Type": "text/plain"})
    assert "No such pool" in synced(client, "usdp")["error"]


def as_the_release_left_it(database, recent):
    """`usdp` holds the `recent` rows and has been synced. `frax`'s first sync failed."""
    with database.write() as session:
        command.upgrade(_alembic(connection := session.connection()), "0002")
        for number, name in enumerate(("usdp", "frax"), 1):
            values = {"id": number, "name": name, "listing": find("pool", name).model_dump_json()}
            connection.execute(
                text(
                    "INSERT INTO series (id, kind, name, simulated, listing, version, observations,"
                    " summary) VALUES (:id, 'pool', :name, false, :listing, 1, 0, '{}')"
                ),
                values,
            )
        connection.execute(text("INSERT INTO syncs VALUES (1, 'succeeded', 1, 4, NULL, 1, 1)"))
        connection.execute(text("INSERT INTO syncs VALUES (2, 'failed', 0, 0, 'Down', 1, NULL)"))
        span = {"first": min(recent["time"]), "last": max(recent["time"]), "rows": len(recent)}
        for statement in (
            "INSERT INTO chunks VALUES (1, :first, :last, :data)",
            "UPDATE series SET observations = :rows, first = :first, last = :last, spacing = 1 "
            "WHERE id = 1",
        ):
            connection.execute(text(statement), span | {"data": parquet.encode(recent)})


def test_an_upgrade_fills_no_other_pools_rows_with_the_sources(tmp_path, curve, database):
    other = {at + 1: 1.02 * value for at, value in [*curve.served("usdp").items()][-60:]}
    as_the_release_left_it(database, pd.DataFrame(other.items(), columns=["time", "value"]))
    with local(settings(tmp_path, curve, database_url=database.url)) as client:
        assert "another pool's history" in synced(client, "usdp")["error"]
        assert rows(client, "usdp") == other


def test_what_the_release_skipped_is_filled_and_its_empty_series_go(tmp_path, curve, database):
    served = curve.served("usdp")
    recent = pd.DataFrame([*served.items()][-5:], columns=["time", "value"])
    as_the_release_left_it(database, recent)
    last = max(served)
    with local(settings(tmp_path, curve, database_url=database.url)) as client:
        assert [each["name"] for each in client.get("/pools")["items"]] == ["usdp"]
        assert client.get("/pools/frax/sync")["error"] == "Down"
        client.delete("/pools/usdp/observations", start=pd.Timestamp(last, unit="us").isoformat())
        assert synced(client, "usdp")["added"] == len(served) - 5
        assert rows(client, "usdp") == {at: served[at] for at in served if at != last}


def test_each_source_covers_its_own_history_and_the_nodes_url_stays_secret(tmp_path, curve):
    with world.build() as built, evm.Provider(built.chain) as node:
        chosen = settings(tmp_path, curve, rpc_url=f"{node.url}/v2/{world.KEY}")
        with local(chosen) as client:
            node.outage = (401, f"Unknown key at {node.url}/v2/{world.KEY}".encode())
            failed = synced(client, "3pool", source="rpc")
            assert failed["status"] == "failed"
            assert not any(each in json.dumps(failed) for each in (world.KEY, node.url))

            assert synced(client, "3pool")["added"] == len(curve.served("3pool"))
            node.faults, node.outage = ["522", None, "429", "drop", None, "cut"], None
            assert synced(client, "3pool", source="rpc")["status"] == "succeeded"
            from_node = sorted(rows(client, "3pool").keys() - curve.served("3pool").keys())
            assert len(from_node) > 40
            assert from_node == [*range(from_node[0], from_node[-1] + 1, 6 * HOUR)]
            for source in ("rpc", "curve"):
                state = synced(client, "3pool", source=source)
                assert (state["status"], state["added"], state["updated"]) == ("succeeded", 0, 0)

"""A run in the Curve stand-in reaches a webhook once, whichever process is killed or stopped."""

import time

import pytest

from app.services.alerts.sender import CLAIM_SECONDS
from tests.faults.layouts import kill_alone
from tests.support.server import Server, until
from tests.support.stand_ins.outside import CurveStandIn, source_urls
from tests.support.stand_ins.receivers import SECRET, WebhookStandIn

RUN = "lusd: imbalance started"


@pytest.fixture
def curve():
    with CurveStandIn(days=60) as stand_in:
        yield stand_in


@pytest.fixture
def hook():
    with WebhookStandIn() as stand_in:
        yield stand_in


@pytest.fixture
def settings(curve, hook, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return source_urls(curve, curve) | {"alert_urls": hook.address, "log_level": "debug"}


def sync(server):
    server.post("/pools/lusd/sync")
    until(lambda: server.get("/pools/lusd/sync")["status"] == "succeeded")


def watch_and_sync_a_run(server, curve):
    sync(server)
    assert server.http.put("/pools/lusd/watch").json()["flags"] == []
    curve.pool("lusd").plant_run()
    sync(server)


def delivery(server, status):
    """The only one, once it has been tried and has this status."""

    def found():
        rows = [row for each in server.get("/alerts")["items"] for row in each["deliveries"]]
        return [row for row in rows if row["status"] == status and row["attempts"]]

    (only,) = until(found)
    return only


def test_a_kill_loses_no_alert_that_waits(tmp_path, curve, hook, settings):
    hook.outage = "500"
    with Server(tmp_path, **settings) as server:
        watch_and_sync_a_run(server, curve)
        assert delivery(server, "waiting")["error"] == "It answered HTTP 500."
        kill_alone(server.process)
        hook.outage = None
        delivery(server.start(), "sent")
        sync(server)
        replies = server.http.get("/alerts").text + server.http.get("/metrics").text
    assert hook.titles == [RUN]
    kept = b"".join(each.read_bytes() for each in tmp_path.iterdir() if each.is_file())
    assert SECRET.encode() not in kept + replies.encode()


def test_a_kill_during_a_send_loses_nothing(tmp_path, curve, hook, settings):
    hook.faults = ["hang"]
    with Server(tmp_path, **settings) as server:
        watch_and_sync_a_run(server, curve)
        until(lambda: hook.requests)
        kill_alone(server.process)
        assert delivery(server.start(), "sent")["attempts"] == 2
        assert hook.titles == [RUN]


def test_the_other_replica_sends_for_a_killed_one(tmp_path, postgres, curve, hook, settings):
    hook.outage, settings["database_url"] = "500", postgres.new_database()
    with Server(tmp_path / "1", **settings) as leader, Server(tmp_path / "2", **settings) as other:
        watch_and_sync_a_run(other, curve)
        delivery(other, "waiting")
        kill_alone(leader.process)
        hook.outage = None
        delivery(other, "sent")
    assert hook.titles == [RUN]


def test_two_replicas_send_once_even_if_the_send_is_slow_and_its_replica_stops(
    tmp_path, postgres, curve, hook, settings
):
    hook.faults, settings["database_url"] = ["hang"], postgres.new_database()
    with Server(tmp_path / "1", **settings) as leader, Server(tmp_path / "2", **settings) as other:
        watch_and_sync_a_run(other, curve)
        until(lambda: hook.requests)
        time.sleep(CLAIM_SECONDS - 3)
        leader.process.terminate()
        until(lambda: "coordinating" in other.log, 14)
        time.sleep(1)
        hook.released.set()
        assert delivery(other, "sent")["attempts"] == 1
        sync(other)
    assert (hook.titles, len(hook.requests)) == ([RUN], 1)

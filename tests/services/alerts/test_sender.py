"""The outbox: order, retries, floods, and two senders at once."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from time import sleep

import pytest

from app.schemas.alerts import AlertQuery
from app.services.alerts import record, sender
from app.services.alerts.alerter import Alerter
from app.services.alerts.sender import Sender
from app.services.alerts.wording import new_alert
from app.services.operations import backup
from app.services.operations.monitoring import metrics
from app.services.runtime import Runtime
from app.settings import Settings
from app.store.alerts import outbox
from app.store.tables import WatchRow
from app.times import DAY
from tests.support.server import until
from tests.support.stand_ins.receivers import WebhookStandIn

only_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def no_back_off(monkeypatch):
    monkeypatch.setattr(sender, "FIRST_RETRY", 0)


def queue(runtime, *pools, kind="loss", age=0):
    watches = (WatchRow(pool=each, simulated=False) for each in pools)
    alerts = [new_alert(each, kind, "start", "It is\nbad.\0") for each in watches]
    for alert in alerts:
        alert.created -= age
    with runtime.database.write() as session:
        outbox.add(session, alerts, [each.label for each in runtime.destinations])


def send(runtime, times=1):
    for destination in runtime.destinations * times:
        Sender(runtime, destination).step()


def statuses(runtime):
    alerts = record.listed(runtime, AlertQuery()).items[::-1]
    return {alert.pool: [(e.status, e.attempts) for e in alert.deliveries] for alert in alerts}


def test_a_dead_destination_holds_up_no_other_and_catches_up_in_order(replica, hook):
    with WebhookStandIn() as dead:
        dead.outage = "500"
        runtime = replica(dead.address, hook.address)
        queue(runtime, "expired", age=3 * DAY)
        queue(runtime, "a", "b")
        send(runtime, times=4)
        assert statuses(runtime) == {
            "expired": [("failed", 1), ("sent", 1)],
            "a": [("waiting", 3), ("sent", 1)],
            "b": [("waiting", 0), ("sent", 1)],
        }
        gauges = metrics(runtime).decode()
        assert 'curvecast_alerts_waiting{destination="Webhook 1"} 2.0' in gauges
        assert 'curvecast_alerts_failed{destination="Webhook 1"} 1.0' in gauges
        dead.outage = None
        send(runtime, times=3)
    assert dead.titles == hook.titles[1:] == ["a: loss started", "b: loss started"]
    assert dead.payloads[0]["message"] == "a: loss started. It is bad."


@only_sqlite
def test_retries_wait_longer_each_time(replica, hook, monkeypatch):
    monkeypatch.setattr(sender, "FIRST_RETRY", 100_000_000)
    hook.outage = "429"
    queue(runtime := replica(hook.address), "a")
    waits = []
    for _ in range(3):
        send(runtime, times=2)
        with runtime.database.write() as session:
            (row,) = outbox.unsent(session, "Webhook 1")
            waits.append(round((row.due - row.attempted) / 1e6))
            row.due = 0
    assert (waits, len(hook.requests)) == ([100, 200, 300], 3)


@only_sqlite
def test_an_outage_of_many_pools_is_one_message(replica, hook):
    runtime = replica(hook.address)
    queue(runtime, *(f"pool-{n:03}" for n in range(150)), kind="sync_failed")
    queue(runtime, "a")
    send(runtime, times=3)
    assert hook.titles == ["150 pools: sync_failed started", "a: loss started"]
    assert "pool-009 and 140 more" in hook.payloads[0]["message"]


@only_sqlite
def test_a_slow_send_is_not_repeated_by_the_next_leader(replica, hook, monkeypatch):
    monkeypatch.setattr(sender, "CLAIM_SECONDS", 0.6)
    hook.faults = ["hang"]
    first, second = replica(hook.address), replica(hook.address)
    queue(first, "a", "b")
    with ThreadPoolExecutor() as threads:
        sending = threads.submit(send, first)
        until(lambda: hook.requests)
        first.lease.release()
        second.lease.renew()
        sleep(0.7)
        send(second)
        hook.released.set()
        sending.result()
    send(second, times=2)
    assert hook.titles == ["a: loss started", "b: loss started"]


@only_sqlite
def test_a_failure_to_record_a_send_does_not_repeat_it(replica, hook, monkeypatch):
    queue(runtime := replica(hook.address), "a")
    own = Sender(runtime, *runtime.destinations)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk"):
        patch.setattr(Sender, "_renew", lambda *_: None)
        patch.setattr(outbox, "change_claimed", _full_disk)
        own.step()
    own.step()
    assert (statuses(runtime), len(hook.requests)) == ({"a": [("sent", 1)]}, 1)


def _full_disk(*_, **__):
    raise OSError("The disk is full")


@only_sqlite
def test_a_start_with_no_destination_cancels_nothing(replica, hook):
    queue(before := replica(hook.address), "a")
    before.lease.release()
    Alerter(unset := replica()).check(unset)
    assert statuses(unset) == {"a": [("waiting", 0)]}


@only_sqlite
def test_removing_a_dead_destination_repeats_nothing_to_the_next(replica, hook):
    hook.faults = ["500"]
    queue(before := replica(hook.address, hook.address), "a")
    send(before)
    before.lease.release()
    Alerter(after := replica(hook.address)).check(after)
    send(after)
    assert statuses(after) == {"a": [("cancelled", 1), ("sent", 1)]}
    assert len(hook.payloads) == 1


def test_the_record_is_bounded_but_keeps_what_waits(replica, hook, monkeypatch):
    monkeypatch.setattr("app.store.retention.ALERTS_KEPT", 1)
    queue(runtime := replica(hook.address), "a", "b")
    send(runtime)
    queue(runtime, "c")
    assert [*statuses(runtime)] == ["b", "c"]


def test_a_restored_backup_keeps_the_record_and_sends_none_of_it(replica, hook, tmp_path):
    queue(runtime := replica(hook.address), "a", "b")
    send(runtime)
    backup.create(runtime.settings, tmp_path / "backup")
    own = {"database_url": f"sqlite:///{tmp_path / 'new.db'}", "models_store": tmp_path / "models"}
    backup.restore(settings := Settings(**own), tmp_path / "backup")
    with closing((restored := Runtime(settings)).database):
        assert statuses(restored) == {"a": [("sent", 1)], "b": [("cancelled", 0)]}

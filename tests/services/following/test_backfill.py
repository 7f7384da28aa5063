"""Recent history first, and then the rest."""

import math
import time
from contextlib import closing

import pytest
from pydantic import SecretStr

from app.client.local import local
from app.errors import NotFound
from app.services.following import backfill
from app.services.operations import backup, schedule
from app.services.runtime import Runtime
from app.store.database import service_state
from tests.support.following import followed, names, settled
from tests.support.server import until
from tests.support.stand_ins.outside import DAY
from tests.support.syncing import rows, synced


def status_is(client, wanted):
    return until(lambda: (state := client.get("/follow"))["status"] == wanted and state)


def rewards(client, name):
    items = client.get(f"/pools/{name}/observations", target="total_yield", limit=10_000)["items"]
    return [each["reward_apr_pct"] for each in items if each["reward_apr_pct"] is not None]


def test_a_ranking_comes_first_and_the_rest_survives_a_restart(chosen, curve, tmp_path):
    curve.days = 200  # Two batches.
    long = curve.add_pool("USDC/crvUSD")
    curve.days = 60
    curve.add_pool("DAI/USDT")
    curve.hold(before=time.time() - 50 * DAY)
    with local(chosen) as client:
        client.put("/follow")
        state = status_is(client, "history")
        assert (state["ready"], state["complete"]) == (2, 0)
        ranking = client.get("/forecasts", target="total_yield", horizon_hours=720, min_tvl=1e6)
        assert [each["parts"]["rewards"] > 0 for each in ranking["items"]] == [True, True]
        starts = [path.partition("start=")[2].partition("&")[0] for path in curve.requests]
        assert sum(int(each or 0) > curve.held_before for each in starts) == 2 * 3

        first = min(rows(client, "usdc-crvusd"))
        curve.hold(before=time.time() - 180 * DAY)
        until(lambda: min(rows(client, "usdc-crvusd")) < first)
        assert client.get("/follow")["status"] == "history"

    backup.create(chosen, tmp_path / "backup")
    url = SecretStr(f"sqlite:///{tmp_path / 'restored.db'}")
    backup.restore(restored := chosen.model_copy(update={"database_url": url}), tmp_path / "backup")
    curve.resume()
    with local(restored) as client:
        assert followed(client, **client.get("/follow")["rule"])["complete"] == 2
        assert rows(client, "usdc-crvusd") == curve.served(long.address)
        assert len(rewards(client, "usdc-crvusd")) >= 200


@pytest.mark.parametrize("keeps_newest", [True, False])
def test_catching_up_skips_nothing_however_replies_are_cut(client, curve, keeps_newest):
    curve.days, curve.row_cut, curve.keeps_newest = 80, 100, keeps_newest
    pool = curve.add_pool("USDC/crvUSD")
    curve.until = time.time() - 60 * DAY
    synced(client, "mine", address=pool.address)
    curve.until = math.inf
    followed(client)
    assert rows(client, "mine") == curve.served(pool.address)


def test_back_fills_hold_up_no_user_and_no_benchmark_and_stop_with_the_rule(
    client, chosen, curve, monkeypatch
):
    monkeypatch.setattr("app.services.syncs.threads.AT_ONCE_PER_SOURCE", 1)
    curve.days = 60
    pools = [curve.add_pool(f"USDC/{each}") for each in "AB"]
    curve.days = 10
    small = curve.add_pool("USDC/C", 10)
    curve.hold(before=time.time() - 50 * DAY)
    client.put("/follow")
    until(lambda: client.get("/follow")["syncing"] == 2 == client.get("/follow")["ready"])
    assert synced(client, "mine", address=small.address)["status"] == "succeeded"

    monkeypatch.setattr("app.compute.cluster.cluster.Cluster._monitor", lambda _: None)
    benchmark = client.post("/benchmarks", pools=["usdc-a"])["id"]
    until(lambda: not client.get(f"/benchmarks/{benchmark}")["waiting_for_sync"])
    client.post(f"/benchmarks/{benchmark}/cancel")

    assert client.delete("/follow")["status"] == "off"
    assert names(client) == ["mine", "usdc-a", "usdc-b"]
    assert client.get("/pools/usdc-a/sync")["status"] == "cancelled"
    curve.resume()
    synced(client, "usdc-a")
    assert rows(client, "usdc-a") == curve.served(pools[0].address)


def test_a_first_sync_that_failed_is_tried_again(client, curve, monkeypatch):
    curve.failing.add(curve.add_pool("USDC/A").address)
    assert "No pool could be synced" in followed(client)["error"]
    curve.add_pool("USDC/B")
    state = followed(client)
    assert (state["status"], state["ready"], names(client)) == ("current", 1, ["usdc-b"])
    assert [(each["name"], "HTTP 500" in each["error"]) for each in state["failed"]] == [
        ("usdc-a", True)
    ]

    curve.failing.clear()
    monkeypatch.setattr(backfill, "RETRY_AFTER", 0)
    client.put("/schedule")  # Only so as not to wait for the next look.
    until(lambda: client.get("/follow")["complete"] == 2)


def test_stopping_leaves_nothing_of_a_pool_that_had_no_rows_yet(client, curve):
    curve.add_pool("USDC/A")
    curve.hold(before=math.inf)
    client.put("/follow")
    status_is(client, "recent")
    client.delete("/follow")
    with pytest.raises(NotFound):
        client.get("/pools/usdc-a")


def test_the_schedule_lists_again_on_either_database(chosen, curve, database_url):
    chosen = chosen.model_copy(update={"database_url": SecretStr(database_url)})
    curve.add_pool("USDC/A\0")
    replica = Runtime(chosen)
    with local(chosen) as client, closing(replica.database):
        followed(client)
        curve.add_pool("USDC/B")
        with replica.database.write() as session:
            service_state(session).synced, service_state(session).retrain_every_hours = 0, None
        schedule.run_due(replica)
        client.put("/schedule")  # Only so as not to wait for the next look.
        assert settled(client)["complete"] == 2
        client._send("DELETE", "/pools/usdc-a")
        assert client.get("/follow")["deleted"] == ["usdc-a"]
        assert client.delete("/follow")["rule"] is None

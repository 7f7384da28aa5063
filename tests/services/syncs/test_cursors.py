"""Which rows a sync stores, beside those that users uploaded, corrected and deleted."""

import math
import time
from itertools import count
from zlib import crc32

import pytest

from app.client.local import local
from app.errors import Conflict
from app.times import DAY, HOUR, SECOND, iso
from tests.support.stand_ins.outside import BinanceStandIn, CurveStandIn
from tests.support.syncing import rows, settings, synced, upload


@pytest.fixture(scope="module")
def curve():
    with CurveStandIn(days=200) as stand_in:  # Two batches.
        yield stand_in


@pytest.fixture(scope="module")
def binance():
    with BinanceStandIn() as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def client(tmp_path_factory, curve, binance):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setattr("app.client.api.POLL_SECONDS", 0.02)
        folder = tmp_path_factory.mktemp("coverage")
        with local(settings(folder, curve, binance, source_cache_seconds=0)) as connected:
            yield connected


@pytest.fixture
def new_pool(curve, request):
    """Adds a pool and gives its address, which is also a name that syncs.

    The address seeds the pool's data, so it follows from the test's name and not from its turn.
    """
    addresses = (f"0x{crc32(request.node.name.encode()):032x}{each:08x}" for each in count())
    yield lambda: curve.add(next(addresses)).address
    curve.until, curve.faults, curve.outage = math.inf, [], None


@pytest.fixture
def name(new_pool):
    return new_pool()


def priced(curve, name):
    return [each for each in curve.pool(name).snapshots if each["virtual_price"]]


def listed(client):
    ranking = client.get("/forecasts")
    everywhere = client.get("/pools")["items"] + ranking["items"] + ranking["unranked"]
    return {each["name"] for each in everywhere}


def test_a_collapse_and_a_wild_reading_are_stored_as_given(client, curve, name):
    snapshots = priced(curve, name)
    snapshots[-20]["virtual_price"] *= 1_000
    for each in snapshots[-10:]:
        each["virtual_price"] //= 100
    for newest in (-21, -20, -11, -1):
        curve.until = snapshots[newest]["timestamp"]
        assert synced(client, name)["status"] == "succeeded"
    assert rows(client, name) == curve.served(name)


@pytest.mark.parametrize("uploaded", [slice(-1, None), slice(300, None, 7)], ids=["one", "many"])
def test_uploaded_rows_hide_no_history(client, curve, name, uploaded):
    own = {at + SECOND: value for at, value in [*curve.served(name).items()][uploaded]}
    upload(client, name, own)
    assert synced(client, name)["added"] == len(curve.served(name))
    assert rows(client, name) == curve.served(name) | own


def test_revised_and_late_rows_go_in_and_a_users_corrections_stay(client, curve, name):
    snapshots = priced(curve, name)
    late, revised, corrected = snapshots[-12], snapshots[-8], snapshots[-4]
    held_back, late["virtual_price"] = late["virtual_price"], None
    synced(client, name)
    own = {corrected["timestamp"] * SECOND: 1.5}
    upload(client, name, own, overwrite=True)

    late["virtual_price"] = held_back
    for added in (1, 0):
        revised["virtual_price"] += 10**12
        corrected["virtual_price"] += 10**12
        state = synced(client, name)
        assert (state["added"], state["updated"]) == (added, 1)
        assert rows(client, name) == curve.served(name) | own


def test_old_gaps_that_the_source_fills_are_filled_in_turn(client, curve, name):
    history = curve.pool(name)
    whole = history.snapshots
    history.snapshots = whole[:20] + whole[40:500] + whole[530:1100] + whole[1120:]
    synced(client, name)
    history.snapshots = whole[:20] + whole[40:]  # The first gap is never filled.
    for _ in range(2):
        synced(client, name)
    assert rows(client, name) == curve.served(name)


def test_deleted_rows_stay_out_until_the_history_is_replaced(client, curve, name):
    curve.until = time.time() - 2 * DAY / SECOND
    synced(client, name)
    times, path = [*curve.served(name)], f"/pools/{name}/observations"
    client.delete(path, start=iso(times[100]), end=iso(times[150]))
    client.delete(path, start=iso(times[-5]))
    curve.until = math.inf
    assert synced(client, name)["added"] == len(curve.served(name)) - len(times)
    assert curve.served(name).keys() - rows(client, name) == {*times[100:151], *times[-5:]}
    assert synced(client, name, replace=True)["added"] == 56
    assert rows(client, name) == curve.served(name)


def test_a_corrected_download_keeps_its_source_and_its_corrections(client, curve, name):
    synced(client, name)
    served = curve.served(name)
    dropped = [*served][-10]
    upload(client, name, {at: served[at] for at in [*served][:-3] if at != dropped}, replace=True)
    assert client.get(f"/pools/{name}")["source"] == "curve"
    assert synced(client, name)["added"] == 3
    assert served.keys() - rows(client, name) == {dropped}


def test_a_replacement_keeps_earlier_deletions(client, curve, name):
    synced(client, name)
    client.delete(f"/pools/{name}/observations", end=iso([*curve.served(name)][20]))
    upload(client, name, rows(client, name), replace=True)
    assert synced(client, name)["added"] == 0


@pytest.mark.parametrize("part", [slice(100), slice(-100, None)], ids=["first batch", "last batch"])
def test_a_first_sync_into_another_pools_rows_stores_nothing(client, curve, name, part):
    other = {at + HOUR: 1.004 * value for at, value in [*curve.served(name).items()][part]}
    upload(client, name, other)
    state = synced(client, name)
    assert state["status"] == "failed" and "another pool's history" in state["error"]
    assert rows(client, name) == other
    assert client.get(f"/pools/{name}")["listing"] is None

    client.delete(f"/pools/{name}/observations", start=iso(min(other) + 1))
    assert synced(client, name)["added"] == len(curve.served(name))


def test_rows_older_than_the_pool_are_refused_at_once(client):
    upload(client, "reth", {18_500 * DAY: 1.01})
    with pytest.raises(Conflict, match="created on 2021-05-19"):
        client.post("/pools/reth/sync")


def test_a_coin_syncs_beside_another_vendors_closes_but_not_another_coins(client, binance):
    served = binance.served("BTCUSDT")
    own = {at: 1.002 * served[at] for at in [*served][-60:]}
    upload(client, "btc", own, "coin")
    assert synced(client, "btc", "coin")["status"] == "succeeded"
    assert rows(client, "btc", "coin") == served | own
    upload(
        client, "eth", {at: 2 * close for at, close in binance.served("ETHUSDT").items()}, "coin"
    )
    assert "another coin's history" in synced(client, "eth", "coin")["error"]


def test_a_failed_first_sync_binds_nothing_and_lists_nothing(client, curve, name):
    for each in ("typo", "made-up"):
        failed = synced(client, each, address="0x" + "ee" * 20, chain="base")
        assert failed["status"] == "failed" and "404" in failed["error"]
        assert each not in listed(client)
    assert synced(client, "typo", address=name)["status"] == "succeeded"
    assert client.get("/pools/typo")["listing"]["chain"] == "ethereum"
    upload(client, "made-up", curve.served(name), simulated=True)
    assert client.get("/pools/made-up")["last_error"] is None
    assert {"typo", "made-up"} <= listed(client)


@pytest.mark.parametrize("remedy", ["sync", "upload", "delete"])
def test_a_wrong_address_that_worked_can_be_corrected(client, curve, name, new_pool, remedy):
    right = new_pool()
    for each in priced(curve, right):
        each["virtual_price"] += 10**16
    synced(client, remedy, address=name)
    with pytest.raises(Conflict) as refused:
        client.post(f"/pools/{remedy}/sync", address=right)
    assert refused.value.remedy["replace"]
    if remedy == "upload":
        upload(client, remedy, dict([*curve.served(right).items()][:400]), replace=True)
    elif remedy == "delete":
        client.delete(f"/pools/{remedy}/observations", start="2020-01-01")
    assert synced(client, remedy, address=right, replace=remedy == "sync")["status"] == "succeeded"
    assert rows(client, remedy) == curve.served(right)
    assert client.get(f"/pools/{remedy}")["listing"]["address"] == right


def test_a_replacing_sync_that_fails_changes_nothing(client, curve, name, new_pool):
    synced(client, "kept", address=name)
    other = new_pool()
    curve.faults, curve.outage = [None] * 14, "451"
    state = synced(client, "kept", address=other, replace=True)
    curve.outage = None
    assert (state["status"], state["progress"]) == ("failed", 0.5)
    assert synced(client, "kept")["added"] == 0
    assert rows(client, "kept") == curve.served(name)

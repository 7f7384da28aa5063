"""The rewards and staking yield that syncs store, beside prices and what users have done."""

import math
from dataclasses import replace
from zlib import crc32

import pandas as pd
import pytest

from app.client.local import local
from app.errors import SourceFailed
from app.services.syncs import quotes
from app.times import DAY, SECOND, iso, now, to_time
from tests.support.server import until
from tests.support.stand_ins.llama import LlamaStandIn
from tests.support.stand_ins.outside import WITH_STAKING, CurveStandIn
from tests.support.syncing import holds_exactly, rows, settings, synced


@pytest.fixture(scope="module")
def curve():
    with CurveStandIn(days=12) as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def llama(curve):
    with LlamaStandIn(curve) as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def client(tmp_path_factory, curve, llama):
    chosen = settings(tmp_path_factory.mktemp("quotes"), curve, llama=llama, source_cache_seconds=0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setattr("app.client.api.POLL_SECONDS", 0.02)
        patch.setattr("app.services.syncs.threads.refresh", lambda *_: None)  # No forecast is read.
        with local(chosen) as connected:
            yield connected


@pytest.fixture
def name(curve, llama, request):
    """The address of a pool of this test's own."""
    curve.reset()
    llama.reset()
    address = f"0x{crc32(request.node.name.encode()):040x}"
    return curve.add(address, [("USDC", 6), ("crvUSD", 18)], chain="ethereum").address


def quoted(client, name):
    """By time, the rows that hold only quotes."""
    items = client.get(f"/pools/{name}/observations", target="total_yield", limit=10_000)["items"]
    return {to_time(pd.Timestamp(e["timestamp"])): e for e in items if e["value"] is None}


def rewards(client, name):
    return {at: each["reward_apr_pct"] for at, each in quoted(client, name).items()}


def past(served):
    return {at: rate for at, rate in served.items() if at // DAY < now() // DAY}


def test_a_sync_stores_a_reading_now_and_past_rewards_at_their_own_times(
    client, curve, llama, name
):
    before, gauge = now(), curve.pool(name).gauge
    state = synced(client, name)
    assert (state["added"], state["updated"]) == (len(curve.served(name)), 0)
    assert rows(client, name) == curve.served(name)
    *history, (read_at, reading) = quoted(client, name).items()
    assert before < read_at < now()
    columns = ("reward_apr_pct", "crv_apr_pct", "next_crv_apr_pct", "staking_apy_pct")
    assert [*map(reading.get, columns)] == pytest.approx(
        [gauge.rewards, gauge.crv, gauge.next_crv, 0]
    )
    assert {at: [*map(each.get, columns)] for at, each in history} == {
        at: [rate, None, None, 0] for at, rate in past(llama.served(name)).items()
    }
    assert client.get(f"/pools/{name}")["listing"]["llama_id"] == llama.id_of(curve.pool(name))


def test_syncing_again_adds_a_reading_only_if_it_differs(client, curve, llama, name):
    del llama.chart(name)[4]  # A hole that DefiLlama cannot fill is asked about once.
    synced(client, name)
    first, calls = rewards(client, name), len(llama.requests)
    synced(client, name)
    assert rewards(client, name) == first
    curve.pool(name).gauge.killed = True
    state = synced(client, name)
    assert (state["added"], state["updated"], len(llama.requests)) == (0, 0, calls)
    assert [*rewards(client, name).values()] == [*first.values(), 0]


def test_days_without_a_sync_are_filled_from_the_stored_match(client, llama, name, monkeypatch):
    chart = llama.chart(name)
    llama.charts[name], earlier = chart[:-4], now() - 4 * DAY
    with monkeypatch.context() as patch:
        patch.setattr(quotes, "now", lambda: earlier)
        synced(client, name)
    llama.charts[name], llama.requests = chart, []
    synced(client, name)
    assert past(rewards(client, name)) == past(llama.served(name))
    assert [each.split("/")[1] for each in llama.requests] == ["chart"]


@pytest.mark.parametrize("fault", ["429", (402, "Pay"), (200, {"data": [1]})])
def test_a_sync_succeeds_without_defillama_and_the_next_fills_in(client, llama, name, fault):
    llama.outage = fault
    assert synced(client, name)["status"] == "succeeded"
    assert len(quoted(client, name)) == 1 and len(llama.requests) <= 2
    llama.outage = None
    synced(client, name)
    assert past(rewards(client, name)) == past(llama.served(name))


def test_without_curves_list_one_sample_a_day_is_kept(client, curve, llama, name, monkeypatch):
    answer = curve.answer
    monkeypatch.setattr(
        curve, "answer", lambda path, *rest: (500, {}) if "/get" in path else answer(path, *rest)
    )
    assert synced(client, name)["status"] == "succeeded"
    served = llama.served(name)
    llama.chart(name)[-1] |= {"timestamp": iso(now()), "apyReward": 77}
    synced(client, name)
    assert rewards(client, name) == served
    assert not any(each.get("staking_apy_pct") == 0 for each in quoted(client, name).values())


def test_a_miss_is_remembered_for_a_day(client, llama, name, monkeypatch):
    llama.unlisted = {name}
    synced(client, name)
    llama.reset()
    synced(client, name)
    assert (len(quoted(client, name)), llama.requests) == (1, [])
    monkeypatch.setattr(quotes, "now", lambda: now() + DAY)
    synced(client, name)
    assert past(rewards(client, name)) == past(llama.served(name))


def test_a_phantom_rate_does_not_come_back_through_defillama(client, curve, llama, name):
    curve.pool(name).gauge.crv, curve.pool(name).gauge.staked_share = 600, 1e-6
    synced(client, name)
    assert [each.get("reward_apr_pct") for each in quoted(client, name).values()] == [None]


def test_a_phantom_rate_stays_out_while_curves_list_fails(client, curve, name, monkeypatch):
    def failing(*_):
        raise SourceFailed("The list is down.")

    curve.pool(name).gauge.staked_share, curve.pool(name).gauge.crv = 1e-5, 60
    synced(client, name)
    monkeypatch.setattr(quotes.current, "read", failing)
    synced(client, name)
    assert [each.get("reward_apr_pct") for each in quoted(client, name).values()] == [None]
    assert client.get(f"/pools/{name}")["listing"]["rewards_error"] == "The list is down."


def test_a_list_that_curve_has_not_renewed_is_no_new_reading(client, curve, name, monkeypatch):
    read = quotes.current.read
    monkeypatch.setattr(quotes, "REPEAT_WITHIN", 0)
    monkeypatch.setattr(quotes.current, "read", lambda *a: replace(read(*a), generated_ms=1e12))
    synced(client, name)
    before = quoted(client, name)
    synced(client, name)
    assert quoted(client, name) == before


def test_a_day_on_which_the_rate_was_refused_stays_unknown(client, curve, llama, name, monkeypatch):
    gauge, earlier = curve.pool(name).gauge, now() - DAY
    llama.charts[name] = (chart := llama.chart(name))[:-2]
    with monkeypatch.context() as yesterday:
        yesterday.setattr(quotes, "now", lambda: earlier)
        synced(client, name)
        gauge.extras = [1_000]
        synced(client, name)
    llama.charts[name], gauge.extras = chart, []
    synced(client, name)
    assert max(past(rewards(client, name))) // DAY == earlier // DAY - 1


def test_a_users_quotes_and_deletions_stand_until_a_replacement(client, curve, llama, name):
    served = past(llama.served(name))
    times, llama.outage = [*served], "500"
    synced(client, name)
    own = {times[1]: 55.0, times[2] - 1_000_000: 66.0}
    lines = [f"{iso(at)},3.0,{rate}" for at, rate in own.items()]
    file = "\n".join(["timestamp,base_apy_pct,reward_apr_pct", *lines]).encode()
    client.upload("pool", file, name=name)
    client.delete(f"/pools/{name}/observations", start=iso(times[4] - DAY // 2), end=iso(times[6]))
    llama.outage = None
    synced(client, name)
    kept = {at: served[at] for at in (times[0], times[3], *times[7:])}
    assert past(rewards(client, name)) == kept | own

    client.delete(f"/pools/{name}/observations", start=iso(times[-2]))
    synced(client, name)
    assert max(past(rewards(client, name))) == times[-3]
    assert synced(client, name, replace=True)["updated"] == 0
    assert past(rewards(client, name)) == served
    assert rows(client, name) == curve.served(name)


def test_a_download_with_its_quotes_can_replace_the_history_and_hides_no_price(client, curve, name):
    curve.until = (now() - 2 * DAY) / SECOND
    synced(client, name)
    before, download = (
        quoted(client, name),
        client.csv(f"/pools/{name}/observations", target="total_yield"),
    )
    client.upload("pool", download, name=name, replace=True)
    curve.until = math.inf
    synced(client, name)
    assert (rows(client, name), quoted(client, name)) == (curve.served(name), before)


def test_quotes_hide_no_gap_in_the_prices(client, curve, name):
    history = curve.pool(name)
    whole = history.snapshots
    history.snapshots = whole[:3] + whole[21:]
    synced(client, name)
    history.snapshots = whole
    assert synced(client, name)["added"] == 18


@pytest.mark.parametrize("outage", [None, "drop"], ids=["with DefiLlama", "without"])
def test_a_synced_pools_total_yield_has_its_parts(empty_server, outage):
    server, pool = empty_server, empty_server.curve.pool(WITH_STAKING)
    server.llama.outage = outage
    server.post("/pools/staked/sync", {"address": pool.address})
    until(lambda: server.get("/pools/staked/sync")["status"] == "succeeded")

    total = server.get("/pools/staked/forecast", target="total_yield")
    today, parts = total["today"], total["parts"]
    # Each part is shown as its share of the compounded total, so a little above its quote.
    assert today["staking"] == pytest.approx(1.5, rel=0.1)  # Half of the pool earns 3%.
    assert today["rewards"] == pytest.approx(pool.gauge.rewards, rel=0.1)
    assert parts["staking"] == pytest.approx(today["staking"], rel=0.1)
    assert parts["rewards"] == pytest.approx(today["rewards"], rel=0.3)
    assert parts["base"] > 0 and not total["partial"]
    assert sum(parts.values()) == pytest.approx(total["expected_apy_pct"])
    assert holds_exactly(server, "/pools/staked", server.curve.served(pool.address))
    prices = pd.DataFrame(server.curve.served(pool.address).items(), columns=["time", "value"])
    server.upload("bare", prices)
    daily, bare = (server.get(f"/pools/{each}/forecast") for each in ("staked", "bare"))
    assert (daily["as_of"], daily["forecast"]) == (bare["as_of"], bare["forecast"])

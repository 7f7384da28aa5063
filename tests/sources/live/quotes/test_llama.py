from uuid import UUID, uuid5

import pytest

from app.errors import SourceFailed
from app.sources.catalogue import listing_for
from app.sources.live.quotes import current
from app.sources.live.quotes.llama import ID_NAMESPACE, match, past_rewards
from tests.support.stand_ins.llama import LlamaStandIn
from tests.support.stand_ins.outside import endpoints
from tests.support.stand_ins.pool_rewards import pool_entry

COINS = [("USDC", 6), ("USDT", 6)]


@pytest.fixture
def llama(curve):
    curve.days = 9
    with LlamaStandIn(curve) as server:
        yield server


def matched(llama, pool, with_reading=True):
    listing = listing_for("pool", pool.address, chain=pool.chain)
    where = endpoints(llama.curve, llama=llama)
    found = match(listing, current.read(listing, where) if with_reading else None, where)
    return found and str(found)


@pytest.mark.parametrize("with_reading", [True, False])
def test_pools_with_the_same_coins_are_told_apart_by_address(curve, llama, with_reading):
    twins = [curve.add(f"0x{at:040x}", COINS, chain="xdai") for at in (10, 11, 12)]
    llama.unlisted = {twins[2].address}
    found = [matched(llama, each, with_reading) for each in twins]
    assert found == [llama.id_of(twins[0]), llama.id_of(twins[1]), None]


def test_the_same_address_on_another_chain_is_another_pool(curve, llama):
    pool = curve.add("0x" + "ab" * 20, [("A", 6), ("B", 6)], chain="base")
    assert matched(llama, pool)
    elsewhere = listing_for("pool", pool.address, chain="optimism")
    assert match(elsewhere, None, endpoints(curve, llama=llama)) is None


def test_an_id_that_follows_from_the_address_needs_no_further_call(curve, llama):
    pool = curve.add("0x" + "ab" * 20, COINS, chain="ethereum")
    key = f"{pool_entry(pool, 'ethereum')['address']}-ethereum"
    llama.ids[pool.address] = uuid5(ID_NAMESPACE, key)
    assert (matched(llama, pool), llama.requests) == (llama.id_of(pool), ["/pools"])


def test_a_match_that_cannot_be_confirmed_is_not_made(curve, llama):
    llama.faults = [None, (402, "Upgrade to the paid plan")]
    with pytest.raises(SourceFailed, match="402"):
        matched(llama, curve.pool("3pool"))


def test_a_chart_gives_known_rewards_at_its_own_times(curve, llama):
    chart, served = llama.chart("3pool"), llama.served("3pool")
    times = [*served]
    chart[0]["apyReward"], served[times[0]] = None, 0
    chart[1] |= {"apyReward": None, "apyBase": None}
    chart[2]["apyReward"] = 1_000
    chart[3] |= {"apyReward": 400, "tvlUsd": 50}
    chart[4]["apyReward"] = "NaN"
    chart[5]["timestamp"] = "2999-01-01T00:00:00.000Z"
    chart[6]["timestamp"] = None
    pool_id = UUID(llama.id_of(curve.pool("3pool")))
    rows = past_rewards(pool_id, endpoints(curve, llama=llama))
    assert rows.to_numpy().tolist() == [[at, served[at]] for at in (times[0], *times[7:])]

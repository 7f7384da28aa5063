import pytest

from app.sources.live.quotes import checks
from tests.support.stand_ins.llama import LlamaStandIn
from tests.support.stand_ins.outside import WITH_STAKING, WITH_VAULT, endpoints
from tests.support.stand_ins.pool_rewards import coin_address


@pytest.fixture
def llama(curve):
    curve.days = 5
    curve.add_many(1, "arbitrum")
    with LlamaStandIn(curve) as server:
        yield server


def failed(llama):
    where = endpoints(llama.curve, llama=llama, cache_seconds=300)
    results = [*checks.curve_api(where), *checks.defi_llama(where)]
    return [assumption for assumption, holds, _ in results if not holds]


def alter(server, key, change):
    """Every `key` in the server's replies is changed."""

    def altered(item):
        if isinstance(item, dict):
            return {k: change(v) if k == key else altered(v) for k, v in item.items()}
        return [*map(altered, item)] if isinstance(item, list | tuple) else item

    answer = server.answer
    server.answer = lambda *request: altered(answer(*request))


def test_sources_that_behave_as_assumed_pass(llama):
    assert failed(llama) == []


@pytest.mark.parametrize(
    ("key", "change", "assumption"),
    [
        ("gaugeCrvApy", lambda pair: [each / 100 for each in pair], "CRV rates are in percent"),
        ("gaugeCrvApy", lambda pair: pair[::-1], "The first CRV rate is unboosted"),
        ("gaugeFutureCrvApy", lambda _: None, "Next week's CRV rate is listed"),
        ("apy", lambda rate: rate / 100, "Extra rewards are in percent"),
        ("ethLsdApy", lambda rate: 100 * rate, "Staking yields are fractions"),
        ("poolBalance", lambda raw: raw[:-6], "Coins add up to their pool's value"),
        ("working_supply", lambda raw: raw[:-18], "A gauge's stake is listed"),
        ("gaugeStatus", lambda _: {}, "A gauge off Ethereum says if its CRV is stuck"),
    ],
)
def test_a_change_in_curves_lists_is_found(llama, key, change, assumption):
    alter(llama.curve, key, change)
    assert assumption in failed(llama)


@pytest.mark.parametrize(
    ("key", "change", "assumption"),
    [
        ("apyReward", lambda rate: rate and 2.5 * rate, "Rewards are unboosted, in percent"),
        ("pool_old", lambda _: "hidden", "Pools are found by their coins and address"),
        ("timestamp", lambda at: "2020" + at[4:], "A chart has one row a day, up to now"),
    ],
)
def test_a_change_in_defillama_is_found(llama, key, change, assumption):
    alter(llama, key, change)
    assert failed(llama) == [assumption]


def test_lost_asset_types_and_a_plain_coin_that_earns_are_found(curve, llama):
    for address in (WITH_VAULT, WITH_STAKING):
        curve.pool(address).asset_types = None
    alter(curve, "address", lambda at: coin_address("LINK") if at == coin_address("wstETH") else at)
    assert failed(llama) == [
        "No coin taken for plain has a yield",
        "Metadata says how a stableswap-ng pool holds its coins",
    ]

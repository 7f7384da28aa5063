import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import Invalid, NotFound
from app.sources.catalogue import CATALOGUE, CHAINS, Listing, find, listing_for

ADDRESS = "0x" + "Ab" * 20
THREE = find("pool", "3pool")


def test_it_holds_28_pools_and_five_coins_that_survive_storage():
    assert [each.kind for each in CATALOGUE] == ["pool"] * 28 + ["coin"] * 5
    for each in CATALOGUE:
        assert Listing.model_validate(each.model_dump(mode="json")) == each
        assert listing_for(each.kind, each.name.upper()) == each


def test_its_facts_match_curves_published_ones(data):
    published = json.loads((data.parent / "sources" / "pools.json").read_bytes())["pools"]
    assert len(published) == 28
    for name, facts in published.items():
        pool = find("pool", name)
        assert (pool.address, pool.lp_token) == (
            facts["address"].lower(),
            facts["lp_token"].lower(),
        )
        assert pool.index_type == facts["balances_index_type"]
        assert pool.crypto_pool == (facts["kind"] == "crypto")
        assert pool.created.timestamp() == facts["creation_time"]
        assert [(coin.symbol, coin.decimals) for coin in pool.coins] == [
            (coin["symbol"], coin["decimals"]) for coin in facts["coins"]
        ]


def test_a_known_address_brings_the_catalogues_facts_under_any_name():
    listing = listing_for("pool", "Mine", address=THREE.address, source="rpc")
    assert listing == THREE.model_copy(update={"name": "mine", "source": "rpc"})


def test_other_pools_and_coins_are_listed_by_address_or_symbol():
    pool = listing_for("pool", ADDRESS, chain="Arbitrum")
    assert (pool.address, pool.chain, pool.source) == (ADDRESS.lower(), "arbitrum", "curve")
    coin = listing_for("coin", "sol", symbol="solbtc")
    assert (coin.symbol, coin.denomination) == ("SOLBTC", "BTC")


@pytest.mark.parametrize(
    ("given", "chain"),
    [
        ("Gnosis", "xdai"),
        ("Arbitrum One", "arbitrum"),
        (" bnb_chain ", "bsc"),
        ("matic", "polygon"),
    ],
)
def test_a_chains_usual_names_give_curves(given, chain):
    assert listing_for("pool", ADDRESS, chain=given).chain == chain


def test_no_name_stands_for_two_chains():
    for chain, others in CHAINS.items():
        assert {listing_for("pool", ADDRESS, chain=each).chain for each in (chain, *others)} == {
            chain
        }
    assert listing_for("pool", "3pool", chain="mainnet") == THREE


@pytest.mark.parametrize("chain", ["gnosis", "etherium"])
def test_a_stored_listing_loads_whatever_its_chain(chain):
    stored = listing_for("pool", ADDRESS).model_dump(mode="json") | {"chain": chain}
    assert Listing(**stored).model_dump(mode="json") == stored


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(NotFound, match=r"chain and address.*3pool"):
        listing_for("pool", "btc")


@pytest.mark.parametrize(
    ("kind", "name", "given", "message"),
    [
        ("pool", "mine", {"address": "0x12"}, "40 hexadecimal"),
        ("pool", "mine", {"address": ADDRESS + "\n"}, "40 hexadecimal"),
        ("pool", "mine", {"address": ADDRESS, "chain": "a/b"}, "Curve's name for the chain"),
        ("pool", "mine", {"address": ADDRESS, "chain": "etherium"}, "'etherium'.*ethereum, arb"),
        ("pool", "mine", {"address": ADDRESS, "chain": "base", "source": "rpc"}, "Ethereum only"),
        ("pool", "3pool", {"address": ADDRESS}, "Choose another name"),
        ("pool", "3pool", {"source": "binance"}, "curve or rpc"),
        ("pool", "3pool", {"source": "other"}, "choose curve or rpc"),
        ("coin", "mine", {"symbol": "BTC&USDT"}, "letters and digits"),
        ("coin", "btc", {"address": ADDRESS}, "no chain or address"),
    ],
)
def test_a_bad_listing_is_refused_with_the_remedy(kind, name, given, message):
    with pytest.raises(Invalid, match=message):
        listing_for(kind, name, **given)


@given(st.text(max_size=12))
def test_any_symbol_is_refused_or_plain(text):
    try:
        symbol = listing_for("coin", "mine", symbol=text).symbol
    except (Invalid, NotFound):
        return
    assert symbol.isascii()
    assert symbol.isalnum()

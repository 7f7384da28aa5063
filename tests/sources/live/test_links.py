"""What people paste: links to pools, and pairs as sites show them."""

import pytest

from app.errors import Invalid, NotFound
from app.sources.catalogue import listing_for
from app.sources.live import Endpoints
from app.sources.live.links import linked_pool
from tests.support.stand_ins.pool_lists import ListStandIn

ADDRESS = "0xbEbc44782C7dB0a1A60Cb6fe97d0b483032FF1C7"
OLD_PAGE = "https://curve.finance/dex/#/ethereum/pools/ib/deposit"


@pytest.fixture(scope="module")
def sources():
    with ListStandIn(days=1) as curve:
        curve.extra = [
            {"id": "7", "address": ADDRESS, "poolUrls": {"deposit": [OLD_PAGE]}},
            {"id": "factory-stable-ng-15", "address": ADDRESS},
        ]
        urls = dict.fromkeys(("curve_url", "curve_api_url", "binance_url"), curve.url)
        yield Endpoints(**urls, llama_url=None, pause_seconds=0)


@pytest.mark.parametrize(
    ("link", "chain"),
    [
        ("https://curve.fi/#/ethereum/pools/ib/deposit", "ethereum"),
        (OLD_PAGE, "ethereum"),
        ("curve.finance/dex/ethereum/pools/factory-stable-ng-15/deposit/", "ethereum"),
        (f" https://www.curve.finance/dex/arbitrum/pools/{ADDRESS}?tab=1\n", "arbitrum"),
        (f"https://etherscan.io/address/{ADDRESS}#code", "ethereum"),
        (f"https://optimistic.etherscan.io/token/{ADDRESS}", "optimism"),
        (f"https://explorer.example/address/{ADDRESS}", None),
    ],
)
def test_a_link_gives_its_chain_and_address(sources, link, chain):
    assert linked_pool(link, sources) == (chain, ADDRESS.lower())


@pytest.mark.parametrize("text", ["", ADDRESS, "crvUSD/USDT", "USDC.e/USDT", f"USDC.e/{ADDRESS}"])
def test_anything_else_is_no_link(sources, text):
    assert linked_pool(text, sources) is None


@pytest.mark.parametrize(
    ("link", "failure"),
    [
        ("https://www.curve.finance/dex/ethereum/pools/?search=usd", Invalid),
        (f"https://etherscan.io/tx/{ADDRESS}{'0' * 24}", Invalid),
        ("https://curve.fi/#/ethereum/pools/factory-stable-ng-1/deposit", NotFound),
    ],
)
def test_a_link_to_no_pool_asks_for_the_address(sources, link, failure):
    with pytest.raises(failure, match="address"):
        linked_pool(link, sources)


@pytest.mark.parametrize("symbol", ["SOL/USDT", "sol-usdt", " sol_usdt "])
def test_a_pair_may_be_written_as_sites_show_it(symbol):
    assert listing_for("coin", "sol", symbol=symbol).symbol == "SOLUSDT"

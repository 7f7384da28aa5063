import pytest

from app.sources.denominations import infer


@pytest.mark.parametrize(
    ("name", "tokens", "unit"),
    [
        ("crvusd-mkusd", "", "USD"),
        ("curve 3pool v2", "", "USD"),
        ("reth_wsteth", "0 1", "ETH"),
        ("my savings", "dai usdc usdt", "USD"),
        ("wbtc-tbtc pool", "", "BTC"),
        ("usdc", "usdt wbtc weth", None),
        ("ethereum", "", None),
        ("crv-eth", "", None),
        ("ethusdt", "", None),
        ("tether", "", None),
        ("eurs-usdc", "", None),
        ("weth", "cvx weth", None),
    ],
)
def test_a_denomination_is_inferred_only_where_it_is_plain(name, tokens, unit):
    assert infer(name, ["tvl", *(f"{each}_balance" for each in tokens.split())]) == unit

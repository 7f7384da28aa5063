import pytest

from app.sources.denominations import infer, of_stable_pool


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


@pytest.mark.parametrize(
    ("coins", "unit"),
    [
        ("USD0:0.996 USD0++:0.97", "USD"),
        ("USDC.e:1 USD₮0:1 WXDAI:1", "USD"),
        ("cyDAI:0.018 cyUSDC:0.013", "USD"),
        ("BOLD:0.999 USDC:1", "USD"),
        ("ETH+:2600 ynETHx:2700", "ETH"),
        ("SolvBTC.BBN:0 WBTC:0", "BTC"),
        ("LINK:16 sLINK:16", "LINK"),
        ("ETHFI:1.4 sdETHFI:1.3", "ETHFI"),
        ("BOLD:0 USDC:1", None),
        ("XSGD:0.77 USDC:1", None),
        ("EURC:1 USDC:1", None),
        ("PAXG:3200 XAUt:3200", None),
        ("💩:1 :1", None),
    ],
)
def test_a_stable_pool_counts_in_what_its_coins_share(coins, unit):
    pairs = (each.split(":") for each in coins.split())
    assert of_stable_pool([(symbol, float(price) or None) for symbol, price in pairs]) == unit

import pytest

from tests.support.server import pool


@pytest.fixture(scope="module")
def path(server):
    """Of a benchmark's backtest. The catalogue gives each pool's denomination."""
    for seed, name in enumerate(("usdc", "usdt", "weth")):
        server.upload(name, pool(seed, days=120))
    server.upload("btc", pool(7, days=60)[["time", "value"]], "coin")
    benchmark = server.benchmark(pools=["usdc", "usdt", "weth"], coins=["btc"])
    return f"/benchmarks/{benchmark['id']}/backtest"


def test_the_default_backtest_keeps_to_one_denomination(server, path):
    found = server.get(path)
    assert (found["denomination"], found["pools"]) == ("USD", ["usdc", "usdt"])
    assert found["left_out"] == [{"name": "weth", "reason": "Its denomination is ETH."}]


def test_the_backtest_compares_three_strategies_within_a_denomination(server, path):
    free, costly = (server.get(path, denomination="usd", cost_bps=cost) for cost in (0, 5))
    assert free["pools"] == ["usdc", "usdt"]
    assert [each["name"] for each in free["strategies"]][1:] == ["trailing_apy", "equal_weights"]
    for without, paying in zip(free["strategies"], costly["strategies"], strict=True):
        lost = without["return_pct"] - paying["return_pct"]
        assert lost == pytest.approx(0.05 * paying["turnover"], rel=0.02)

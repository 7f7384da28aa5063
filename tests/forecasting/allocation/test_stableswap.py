import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from app.forecasting.allocation.stableswap import Reserves, StablePools, invariant

PLAIN = ("DAI/USDC/USDT", "ETH/stETH", "USD0/USD0++", "RLUSD/USDC", "crvUSD/USDC")
pools = st.builds(
    Reserves,
    st.lists(st.floats(0.02, 1), min_size=2, max_size=4),
    st.sampled_from([10, 200, 5000]),
    st.floats(0, 0.001),
    st.sampled_from([0, 2, 20]),
)


def d_of(balances, amplification):
    return invariant(np.array([balances]), np.array([amplification])).item()


def slippage(pool, *changes):
    return StablePools.of([pool]).slippage(np.array([changes]))[0]


@pytest.mark.parametrize("name", PLAIN)
def test_the_invariant_gives_the_recorded_virtual_price(recorded, name):
    listed = json.loads((recorded / "curve_getPools_modern.json").read_text())["data"]["poolData"]
    (pool,) = (each for each in listed if each["name"].endswith(name))
    balances = [int(c["poolBalance"]) / 10 ** int(c["decimals"]) for c in pool["coins"]]
    price = d_of(balances, float(pool["amplificationCoefficient"])) / int(pool["totalSupply"])
    assert price * 1e18 == pytest.approx(int(pool["virtualPrice"]) / 1e18, abs=1e-8, rel=0)


@given(pools, st.floats(-0.25, 3).filter(lambda change: abs(change) > 1e-3))
def test_slippage_is_what_a_search_over_the_invariant_finds(pool, change):
    pool = pool._replace(fee=0)
    old = np.array(pool.shares) / d_of(pool.shares, pool.amplification)
    coin = np.arange(len(old)) == (old.argmin() if change > 0 else old.argmax())

    def d_after(added):
        return d_of(old + added * coin, pool.amplification)

    added = brentq(lambda each: d_after(each) - 1 - change, -old[coin][0] * (1 - 1e-9), 1e4)
    price = (d_after(1e-6) - d_after(-1e-6)) / 2e-6
    assert slippage(pool, change) == pytest.approx([price * added - change], rel=1e-3, abs=1e-7)


def test_a_small_trade_in_a_balanced_pool_pays_half_the_fee():
    costs = slippage(Reserves([0.5, 0.5], 5000, 0.0004, 0), 1e-4, -1e-4, 0)
    assert costs == pytest.approx([2e-8, 2e-8, 0], rel=0.001)


def test_the_fee_rises_away_from_balance_if_the_pool_has_a_multiplier():
    plain, dynamic = (slippage(Reserves([0.9, 0.1], 5000, 0.0004, m), 0.001) for m in (0, 5))
    assert dynamic > 1.1 * plain


@given(st.lists(pools, min_size=2, max_size=4))
def test_pools_with_unlike_numbers_of_coins_do_not_affect_each_other(several):
    changes = np.array([-1, -0.2, 0, 0.01, 50])
    together = StablePools.of(several).slippage(np.tile(changes, (len(several), 1)))
    assert together == pytest.approx(np.array([slippage(each, *changes) for each in several]))
    assert np.isfinite(together).all() and (together >= 0).all()

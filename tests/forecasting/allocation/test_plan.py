from itertools import product

import numpy as np
import pytest

from app.forecasting.allocation.deposits import Costs, Moves, Pools
from app.forecasting.allocation.plan import SMALLEST_GAIN, Limits, best_moves
from app.forecasting.allocation.stableswap import Reserves

FREE, NO_LIMITS = Costs(), Limits()


def pools(growth, tvl, held=0, staking=0, reserves=None, **others):
    growth, staking, tvl, held = np.broadcast_arrays(*map(np.float64, (growth, staking, tvl, held)))
    return Pools(growth, staking, tvl, held, reserves or [None] * len(growth), **others)


def random_case(seed, count):
    random = np.random.default_rng(seed)
    amount, tvl = 10 ** random.uniform(3, 8), 10 ** random.uniform(4, 8, count)
    held = random.dirichlet(np.ones(count + 1))[1:] * amount * (random.random(count) < 0.5)
    growth = random.uniform(-0.001, 0.012, count)
    staking = np.abs(growth) * random.random(count) * (random.random(count) < 0.4)
    reserves = [
        Reserves(random.dirichlet([4, 4]), 200, 0.0001, 2) if random.random() < 0.5 else None
        for _ in range(count)
    ]
    costs = Costs(random.choice([0, 0.0001, 0.001]), random.choice([0, 1, 20, 200]))
    limits = Limits(random.choice([1, 0.4]), random.choice([1, 0.2]))
    return pools(growth, tvl, np.minimum(held, tvl / 2), staking, reserves), amount, costs, limits


@pytest.mark.parametrize("seed", range(20))
def test_two_pools_match_the_closed_form(seed):
    random = np.random.default_rng(seed)
    growth, tvl = random.uniform(0.004, 0.008, 2), random.uniform(5e5, 2e6, 2)
    amount, held = 3e6, tvl * random.uniform(0, 0.5, 2)
    others = tvl - held
    roots = np.sqrt(growth * tvl * others)
    exact = (amount + others.sum()) * roots / roots.sum() - others
    found = best_moves(pools(growth, tvl, held), amount, FREE, NO_LIMITS)
    assert found.amounts == pytest.approx(exact, abs=0.01)


def test_with_costs_money_moves_until_the_last_dollar_just_pays():
    two = pools([0.002, 0.01], [1e7, 1e6], held=[1e6, 0])
    left, moved = best_moves(two, 1e6, Costs(0.002), NO_LIMITS).amounts
    last_dollar = 0.01 * 1e12 / (1e6 + moved) ** 2 - 0.002 * 1e7 * 9e6 / (9e6 + left) ** 2
    assert (left + moved, last_dollar) == pytest.approx((1e6, 0.002))


def test_staking_yield_is_not_diluted():
    found = best_moves(pools([0.004, 0.005], 1e5, staking=[0.004, 0]), 1e6, FREE, NO_LIMITS)
    assert found.amounts[1] == pytest.approx(1e5 * (np.sqrt(0.005 / 0.004) - 1))
    assert found.pools.growth_at(found.amounts)[0] == 0.004


@pytest.mark.parametrize("costs", [Costs(rate=0.0011), Costs(gas=6)])
def test_it_stays_when_moving_costs_more_than_it_earns(costs):
    two = pools([0.004, 0.005], 1e9, held=[1e4, 0])
    assert best_moves(two, 1e4, FREE, NO_LIMITS).amounts.tolist() == [0, 1e4]
    found = best_moves(two, 1e4, costs, NO_LIMITS)
    assert (found.amounts.tolist(), found.gain) == ([1e4, 0], 0)


def test_gas_keeps_a_sum_in_few_of_many_equal_pools():
    alike = pools([0.005] * 10, 1e6)
    gains = [0.005 * 1e6 * 1e6 / (1e6 + 1e6 / count) - 200 * count for count in range(1, 11)]
    found = best_moves(alike, 1e6, Costs(gas=200), NO_LIMITS)
    assert found.gain == pytest.approx(max(gains))


def test_a_pool_is_kept_if_it_cannot_be_judged_and_left_if_it_must_be():
    three = pools([np.nan, 0.02, 0.001], 1e7, [500, 300, 0], ceilings=np.array([500, 0, np.inf]))
    found = best_moves(three, 800, Costs(0.0005, 1e-3), Limits(share=0.5))
    assert found.amounts == pytest.approx([500, 0, 300]) and found.gain < 0


def test_a_pool_with_no_tvl_takes_no_money_but_may_give_it_up():
    two = pools([0.02, 0.001], np.nan, held=[100, 100])
    assert best_moves(two, 1000, FREE, NO_LIMITS).amounts.tolist() == [100, 100]
    three = pools([0.02, 0.001, 0.005], [np.nan, np.nan, 1e9], held=[100, 100, 0])
    assert best_moves(three, 1000, FREE, NO_LIMITS).amounts == pytest.approx([100, 0, 900])


@pytest.mark.parametrize("seed", range(25))
def test_no_split_on_a_grid_is_better_by_more_than_one_moves_gas(seed):
    two, amount, costs, limits = random_case(seed, 2)
    ceilings, found = limits.ceilings(two, amount), best_moves(two, amount, costs, limits)
    steps = [
        [*np.linspace(0, most, 12), min(held, most)]
        for most, held in zip(ceilings, two.held, strict=True)
    ]
    splits = (np.array(each) for each in product(*steps) if sum(each) <= amount)
    best = max(Moves(two, each, costs).gain for each in splits)
    assert found.gain >= best - costs.gas - 2 * SMALLEST_GAIN * amount - 0.01 * abs(best)


@pytest.mark.parametrize("seed", range(25))
def test_a_plan_keeps_to_the_money_and_the_limits_and_then_stays(seed):
    many, amount, costs, limits = random_case(seed, 12)
    found = best_moves(many, amount, costs, limits)
    assert found.amounts.min() >= 0 and found.amounts.sum() <= amount + 0.1
    assert (found.amounts <= limits.share * amount + 0.01).all()
    assert (found.amounts / (many.others + found.amounts) <= limits.tvl_share + 1e-6).all()

    plain = many.without_slippage()  # Slippage is less in two steps than in one.
    amounts = best_moves(plain, amount, costs, limits).amounts
    tvl = plain.others + amounts
    after = Pools(plain.growth_at(amounts), plain.steady, tvl, amounts, plain.reserves)
    assert best_moves(after, amount + 0.1, costs, limits).gain <= costs.gas + 1e-5 * amount

import numpy as np
import pytest

from app.forecasting.allocation.backtest import daily_market, hold_top, overlapping
from app.forecasting.data.predictions import COLUMNS
from app.times import DAY, HOUR


def table(daily_growth, forecasts, start=0):
    rows = np.zeros(len(forecasts), COLUMNS)
    rows["origin"], rows["tested"] = start + DAY * np.arange(len(rows)), True
    rows["price"], rows["expected"] = np.exp(np.cumsum([0, *daily_growth])), forecasts
    return rows


POOLS = [table([0.01, 0.01, 0.01], [2, 2, 2, 2]), table([0.03, 0.0, 0.02], [3, 1, 3, 3])]


def test_the_top_pool_earns_the_day_after_its_forecast():
    prices = daily_market(POOLS)
    holding = hold_top(prices, prices.expected, count=1, cost=0)
    assert holding.growth == pytest.approx([0.03, 0.01, 0.02])
    assert holding.turnover == 2


def test_each_switch_pays_the_cost():
    prices = daily_market(POOLS)
    free, costly = (hold_top(prices, prices.expected, 1, cost) for cost in (0, 0.001))
    assert np.exp(costly.growth - free.growth) == pytest.approx([1, 0.999, 0.999])


def test_holding_every_pool_earns_their_mean_and_never_switches():
    prices = daily_market(POOLS)
    holding = hold_top(prices, prices.expected, count=5, cost=0.01)
    assert np.expm1(holding.growth) == pytest.approx(prices.returns.mean(axis=1))


def test_a_forecast_made_after_midnight_is_not_used_that_day():
    late = table([0.01, 0.01, 0.01], [10, 11, 12, 13], start=HOUR)
    prices = daily_market([POOLS[0], late])
    assert (prices.days // DAY).tolist() == [1, 2]
    assert prices.expected[:, 1].tolist() == [10, 11]


def test_a_holding_lasts_through_a_gap_and_bears_what_happened_in_it():
    away = table([0.0] * 4 + [-0.3] + [0.0] * 4, [5] + [0] * 9)[[0, 8, 9]]
    prices = daily_market([away, table([0.01] * 9, [1] * 2 + [9] * 8)])
    holding = hold_top(prices, prices.expected, count=1, cost=0)
    assert len(prices.days) == 9
    assert (holding.growth.sum(), holding.turnover) == (pytest.approx(-0.3 + 0.01), 1)


def test_a_pool_is_sold_only_after_its_loss_and_then_not_bought_again():
    lost = table([0.01, -0.3, 0.05], [9] * 4)
    lost["unranked"][2:] = True
    prices = daily_market([lost, POOLS[0]])
    assert hold_top(prices, prices.expected, 1, 0).growth == pytest.approx([0.01, -0.3, 0.01])


def test_pools_of_different_years_are_never_joined():
    starts = {"old": 0, "older": -DAY, "new": 400 * DAY, "newer": 401 * DAY, "newest": 402 * DAY}
    pools = {name: table([0.01] * 9, [1] * 10, start) for name, start in starts.items()}
    assert overlapping(pools) == ["new", "newer", "newest"]

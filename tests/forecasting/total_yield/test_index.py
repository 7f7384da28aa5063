import numpy as np
import pytest

from app.forecasting.events.history import History
from app.times import DAY
from tests.forecasting.total_yield.histories import history, index_of, price_at, rate


def earned(index, row, days):
    return rate(index.outcomes(index.times[row : row + 1], days * DAY)[0][0], days)


def test_a_quote_pays_for_the_step_before_it_and_only_an_apy_is_compounded():
    index = index_of(history(3, base_apy_pct=[50, 10, 0], reward_apr_pct=[50, 5, 0]))
    assert earned(index, 0, 1) == pytest.approx(np.log(1.1) + 0.05)
    assert earned(index, 1, 1) == 0


def test_neither_a_quoted_base_beside_a_price_nor_crv_within_rewards_is_counted_twice():
    quotes = {"base_apy_pct": 9, "reward_apr_pct": 4, "crv_apr_pct": 3, "next_crv_apr_pct": 8}
    index = index_of(history(10, value=price_at(0.02, 10), staking_apy_pct=1, **quotes))
    assert earned(index, 1, 7) == pytest.approx(0.02 + np.log(1.01) + 0.04)


def test_no_outcome_spans_a_gap_and_no_day_in_it_has_a_rate():
    index = index_of(history([*range(10), *range(20, 30)], base_apy_pct=2))
    known = ~np.isnan(index.outcomes(index.times, 2 * DAY)[0])
    assert np.flatnonzero(~known).tolist() == [8, 9, 18, 19]
    assert np.isnan(index.daily_rates("base", index.times[-1:], 29)).sum() == 11


def test_known_days_close_up_a_gap_and_leave_out_older_days():
    index = index_of(history([0, 45, 50, 53], reward_apr_pct=[1, 2, 3, 4]))
    days = index.known_days(index.rates["rewards"], index.times[-1:], 10)
    np.testing.assert_allclose(100 * days, [[*[np.nan] * 7, 2, 3, 4]])


def test_a_part_is_unknown_until_it_is_quoted_and_three_days_after_its_last_quote():
    rewards = np.full(20, np.nan)
    rewards[5:10] = 0
    index = index_of(history(20, base_apy_pct=2, reward_apr_pct=rewards))
    today = index.today(index.times)
    assert np.flatnonzero(today["rewards"] == 0).tolist() == [*range(5, 13)]
    assert np.isnan(today["staking"]).all()
    assert np.isnan([earned(index, 3, 3), earned(index, 11, 3)]).all()


def test_quotes_between_prices_add_no_rows_and_quoted_base_serves_where_prices_end():
    prices = price_at(0.03, 20)
    prices[1:9:2] = prices[9:] = np.nan
    index = index_of(history(20, value=prices, base_apy_pct=1))
    assert ((index.times - index.times[0]) // DAY).tolist() == [0, 2, 4, 6, 8, *range(13, 20)]
    assert earned(index, 1, 4) == pytest.approx(0.03)
    assert earned(index, 6, 4) == pytest.approx(np.log(1.01))


def test_next_weeks_weight_lapses_on_thursday():
    quoted = [5, np.nan, np.nan]
    index = index_of(history([5, 6, 7], reward_apr_pct=1, next_crv_apr_pct=quoted))
    np.testing.assert_array_equal(index.quotes["next_crv"], [0.05, 0.05, np.nan])


def test_a_loss_is_taken_out_of_the_base_and_leaves_the_rewards():
    prices = price_at(0.02, 30) * np.where(np.arange(30) < 20, 1, 0.9)
    known = History.of(index_of(history(30, value=prices, reward_apr_pct=5)))
    assert earned(known.series, 15, 10) < -3
    assert 0.067 < earned(known.cleaned, 15, 10) <= 0.07

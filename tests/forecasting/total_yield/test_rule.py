import numpy as np
import pytest

from app.forecasting.models.registry import BASELINES
from app.times import DAY
from tests.forecasting.total_yield.histories import (
    THURSDAY,
    history,
    price_at,
    rate,
    served,
    simulated,
)

HORIZONS = pytest.mark.parametrize("days", [1, 7, 30])


def part(frame, name, days):
    return rate(served(frame, days)[1].parts[name], days)


@HORIZONS
def test_steady_parts_are_carried_on_and_rewards_decay(days):
    frame = history(50, base_apy_pct=2, staking_apy_pct=3, reward_apr_pct=4)
    made, breakdown = served(frame, days)
    parts = {name: rate(each, days) for name, each in breakdown.parts.items()}
    assert [parts["base"], parts["staking"]] == pytest.approx(np.log([1.02, 1.03]))
    assert parts["rewards"] == pytest.approx(0.04 if days < 30 else 0.037, rel=0.02)
    assert made.lower < made.median < made.upper < 1.8 * made.median
    assert breakdown.fall_chance < 0.2


@pytest.mark.parametrize("model", ["smoothing", *BASELINES])
@pytest.mark.parametrize("times", [range(7), [*range(20), 170], [0, 9]])
def test_a_week_of_rows_or_the_row_after_a_gap_gets_a_whole_forecast(model, times):
    frame = simulated(1, len(times)).assign(time=THURSDAY + DAY * np.array(times))
    for days in (1, 30):
        made, breakdown = served(frame, days, model)
        assert np.isfinite([*vars(made).values()]).all()
        assert 0 <= made.lower <= made.median < made.upper
        assert 0 <= breakdown.fall_chance <= 1
        assert breakdown.parts["staking"] is None
        total = breakdown.parts["base"] + breakdown.parts["rewards"]
        assert total == pytest.approx(made.mean, abs=1e-15)


@HORIZONS
@pytest.mark.parametrize("base", [0, 0.02])
@pytest.mark.parametrize("after_the_price", [False, True])
def test_rewards_first_known_at_the_newest_row_are_forecast(days, base, after_the_price):
    frame = history(31, value=price_at(base, 31), reward_apr_pct=[*[np.nan] * 30, 6])
    if after_the_price:
        frame.loc[30, "value"] = np.nan
    made, breakdown = served(frame, days)
    assert 0.05 < rate(breakdown.parts["rewards"], days) < 0.0601
    assert rate(breakdown.parts["base"], days) == pytest.approx(base)
    assert 0.2 * made.median < made.lower < 0.95 * made.median
    assert 1.1 * made.median < made.upper < 4 * made.median


@HORIZONS
@pytest.mark.parametrize("times", [range(7), [*range(40), 42], [*range(40), 180]])
def test_an_outlier_is_not_projected(days, times):
    def with_last(column, quote):
        frame = history(times, base_apy_pct=2, reward_apr_pct=5)
        frame.loc[len(frame) - 1, column] = quote
        made, breakdown = served(frame, days)
        assert breakdown.fall_chance > 0.9
        return rate(made.mean, days)

    assert with_last("base_apy_pct", 9_000) < 0.12
    assert with_last("reward_apr_pct", 450) < 0.08


def test_a_loss_in_the_virtual_price_is_not_projected():
    prices = price_at(0.02, 30) * np.append(np.ones(29), 0.9)
    made, _ = served(history(30, value=prices, reward_apr_pct=5), 7)
    assert rate(made.median, 7) == pytest.approx(0.07, rel=0.05)


def test_a_sliding_price_is_forecast_to_lose():
    made, _ = served(history(30, value=price_at(-0.02, 30)), 7)
    assert made.lower < made.median < 0


@pytest.mark.parametrize(("next_crv", "after"), [(0, 0.01), (4, 0.05), (12, 0.13)])
def test_next_weeks_gauge_weight_counts_from_thursday(next_crv, after):
    quotes = {"reward_apr_pct": 5, "crv_apr_pct": 4, "next_crv_apr_pct": next_crv}
    until_tuesday = history(20, base_apy_pct=0, **quotes)
    assert part(until_tuesday, "rewards", 2) == pytest.approx(0.05)
    assert part(until_tuesday, "rewards", 7) == pytest.approx((2 * 0.05 + 5 * after) / 7)


def test_a_leap_in_rewards_is_doubted_unless_the_gauge_weight_confirms_it():
    quoted = [*[2] * 21, 10]
    unexplained = history(22, base_apy_pct=0, reward_apr_pct=quoted)
    voted = unexplained.assign(crv_apr_pct=quoted, next_crv_apr_pct=10)
    assert 0.07 < part(unexplained, "rewards", 7) < 0.09
    assert part(voted, "rewards", 7) == pytest.approx(0.1)


def test_high_rewards_fall_faster_as_they_draw_tvl():
    low, high = (part(history(30, reward_apr_pct=apr), "rewards", 30) / apr for apr in (2, 40))
    assert high < 0.8 * low


def test_new_tvl_dilutes_fees_but_not_a_steady_rate():
    fees, tvl = np.resize([0, 8, 4], 42), np.where(np.arange(42) < 39, 1e6, 1e7)
    before = history(42, base_apy_pct=3 + fees * 1e6 / tvl)
    assert part(before, "base", 30) > 0.05
    assert part(before.assign(tvl=tvl), "base", 30) == pytest.approx(0.0335, rel=0.05)


@pytest.mark.parametrize("every", [3, 7])
def test_yield_that_is_paid_in_steps_is_expected_at_its_mean(every):
    for rows in range(40, 40 + every):
        prices = np.exp(0.04 * every * (np.arange(rows) // every) / 365)
        made, _ = served(history(rows, value=prices), 30)
        assert rate(np.array([made.median, made.mean]), 30) == pytest.approx(0.04, rel=0.2)


def test_rewards_are_forecast_lower_while_tvl_is_arriving():
    def rewards(tvl):
        frame = history(60, base_apy_pct=2, reward_apr_pct=5, tvl=tvl)
        return served(frame, 30)[1].parts["rewards"]

    rising = 1e6 * 1.02 ** np.arange(60)
    assert rewards(rising) < 0.97 * rewards(1e6) < rewards(1e6) < rewards(rising[::-1])

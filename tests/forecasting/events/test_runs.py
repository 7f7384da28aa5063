"""Runs are flagged from past rows, and their look-alikes are not."""

import numpy as np
import pytest

from app.forecasting.data.holdings import Holdings
from app.forecasting.events.detectors import events, flagged_at, flags
from app.forecasting.targets import TOTAL_YIELD
from tests.forecasting.events.made_pools import (
    DAILY,
    FALL,
    HOURLY,
    IRREGULAR,
    RISKS,
    RUN,
    found,
    history,
    kinds,
    market,
    messages,
    noise,
    path,
    pool,
    rows,
    synced,
)

EVERY_SPACING = pytest.mark.parametrize(
    "days", [DAILY, HOURLY, IRREGULAR], ids=["daily", "hourly", "irregular"]
)


def test_a_run_is_told_with_its_numbers():
    frame = pool(RUN, prices=(FALL, 1)).assign(a_balance=1e7 * RUN, b_balance=1e7 * (1 - RUN))
    assert messages(frame.iloc[:110]) == {
        "imbalance": "On 2025-04-12 the share of A in the pool rose to 80% from a usual 50%, "
        "and that of B fell to 20% from 50%.",
        "off_peg": "On 2025-04-12 the price of A was 5.0% below its normal: 0.95 of B's, "
        "against a usual 1.",
    }


@EVERY_SPACING
def test_two_coins_that_swell_for_a_weekend_are_one_run_that_ends(days):
    share = path({100: 0.35, 100.5: 0.48, 102.5: 0.48, 103: 0.35}, days)
    price = path({100: 1, 100.5: 0.92, 102.5: 0.92, 103: 1}, days)
    seen = found(pool(share, share, prices=(price, price, 1), days=days))
    assert sorted(kind for kind, _, _ in seen) == ["imbalance", "off_peg"]
    assert all(start <= days[days >= 100.5][0] and 105 < end < 109 for _, start, end in seen)


@pytest.mark.parametrize(
    ("shares", "by"),
    [
        ([path({100: 0.75, 101: 0.9})], 101),
        ([path({100: 0.9, 101: 0.99})], 101),
        ([path({7: 0.5, 8: 0.75})], 8),
        ([path({70: 0.5, 126: 0.9})], 100),
        ([path({100: 0.25, 101: 0.55}), *[path({100: 0.25, 101: 0.15})] * 2], 101),
    ],
    ids=["75% before", "90% before", "young", "slow bleed", "four coins"],
)
def test_balances_alone_show_a_run(shares, by):
    ((kind, start, end),) = found(pool(*shares))
    assert (kind, start <= by, end is None or end >= start + 60) == ("imbalance", True, True)


def test_a_run_is_seen_in_the_first_row_after_a_gap():
    assert found(pool(RUN).drop(range(20, 101)))[0][:2] == ("imbalance", 101)


@pytest.mark.parametrize(
    "prices",
    [(1, 1), (FALL, None), (None, 1), (np.where(DAILY % 3, np.nan, FALL), 1)],
    ids=["frozen", "the falling coin's", "the sound coin's", "every third row"],
)
def test_poor_prices_neither_hide_a_run_nor_end_it(prices):
    assert ("imbalance", 101, 161) in found(pool(RUN, prices=prices))


def test_a_falling_price_does_not_hide_a_swelling_balance():
    frame = pool(RUN, prices=((1 - RUN) / RUN, 1))
    assert Holdings.of(history(frame).series).shares[0, -1] == pytest.approx(0.5, abs=0.02)
    assert ("imbalance", 101) in [each[:2] for each in found(frame)]


def test_a_collapse_stays_flagged():
    frame = pool(path({100: 0.5, 101: 0.995}), prices=(path({100: 1, 101: 0.02}), 1))
    assert found(frame) == [("imbalance", 101, None), ("off_peg", 102, None)]


def test_a_new_mix_at_par_clears_in_two_weeks_and_can_run_again():
    share, price = path({100: 0.5, 101: 0.8, 140: 0.8, 141: 0.97}), noise(0.0005)
    first, second = found(pool(share, prices=(price, 1)))
    assert (first, second) == (("imbalance", 101, 116), ("imbalance", 141, None))


@pytest.mark.parametrize(
    ("price", "by"),
    [
        (FALL, 102),
        (path({100: 1, 101: 0.5}), 102),
        (1.15 * FALL, 102),
        (path({100: 1, 142: 0.95}), 120),
    ],
    ids=["5%", "half", "yield-bearing", "slow"],
)
@pytest.mark.parametrize("peer", [1, None])
def test_a_price_alone_shows_a_depeg(price, by, peer):
    frame = pool(0.5, prices=(price, peer))
    ((kind, start, _),) = found(frame)
    assert (kind, start <= by) == ("off_peg", True)
    assert "balances have not followed" in messages(frame[start >= DAILY])["off_peg"]


def test_a_discount_that_the_balances_ignore_clears_sooner_than_one_that_they_follow():
    assert found(pool(0.5, prices=(FALL, 1))) == [("off_peg", 102, 117)]
    assert ("off_peg", 101, 161) in found(pool(RUN, prices=(FALL, 1)))


def test_a_depeg_is_seen_through_the_market_and_in_coins_of_small_worth():
    ether = 2000 * market(1)
    assert kinds(pool(RUN, prices=(FALL * ether, ether))) == ["imbalance", "off_peg"]
    wrapped = pool(RUN, prices=(0.02 * FALL, 1))
    assert kinds(wrapped.assign(a_balance=50 * wrapped["a_balance"]))[:2] == [
        "imbalance",
        "off_peg",
    ]


WRONG = (DAILY > 70) & (DAILY < 110)
CALM = {
    "lopsided": pool(0.91, prices=(noise(0.002), 1)),
    "back to even": pool(path({100: 0.9, 101: 0.5})),
    "a steady discount": pool(0.7, prices=(0.95 * noise(0.002), 1)),
    "yield-bearing": pool(0.5, prices=(1.1 * np.exp(0.2 * DAILY / 365), 1)),
    "a market crash": pool(0.5, prices=[path({100: 3000, 102: 1200})] * 2),
    "a feed that is too high": pool(0.5, prices=(np.where(WRONG, 1.08, 1), 1)),
    "a feed that is corrected": pool(0.5, prices=(np.where(DAILY < 30, 1.6, 0.98), 1)),
    "a shared feed": pool(0.33, 0.33, prices=(*[np.where(WRONG, 0.7, 1)] * 2, 1)),
    "nearly empty": pool(RUN, size=path({100: 5, 101: 1})),
    "a tiny TVL": pool(RUN, size=500).assign(tvl=500.0),
}


@pytest.mark.parametrize("name", CALM)
def test_what_only_looks_like_a_run_is_not_flagged(name):
    assert found(CALM[name]) == found(synced(CALM[name])) == []


@pytest.mark.parametrize("column", ["a_price", "a_balance", "tvl"])
@pytest.mark.parametrize("factor", [0, np.nan, 1000, 0.001, 3, 0.4])
def test_one_wrong_reading_raises_nothing(column, factor):
    frame = pool(0.6, prices=(1, 1)) if column != "tvl" else rows(tvl=1e7)
    frame.loc[100, column] *= factor
    assert found(frame) == found(frame.iloc[:101]) == found(synced(frame)) == []
    frame.loc[101:110, column] = np.nan  # Blanks do not confirm it.
    assert found(frame) == []


def test_a_flood_of_one_coin_that_drains_the_other_is_no_glitch():
    frame = pool(0.5)
    frame.loc[100:, ["a_balance", "b_balance"]] = 3e7, 1e5
    assert found(frame)[0] == ("imbalance", 100, None)


def test_a_coin_that_stays_at_zero_is_a_run():
    frame = pool(0.5)
    frame.loc[100:, "b_balance"] = 0
    assert "imbalance" in kinds(frame.iloc[:104])


@pytest.mark.parametrize("coins", [("usdt", "wbtc", "weth"), "012"])
@pytest.mark.parametrize("priced", [True, False])
def test_a_crypto_pool_has_no_peg_and_no_imbalance_from_prices(coins, priced):
    crash = path({100: 1, 103: 0.3})
    prices = np.array([1 + 0 * DAILY, 6e4 * crash * market(1), 3e3 * crash * market(2)])
    balances = 1e4 * np.exp(np.log(prices).mean(axis=0)) / prices
    columns = {f"{coin}_balance": each for coin, each in zip(coins, balances, strict=True)}
    if priced:
        columns |= {f"{coin}_price": each for coin, each in zip(coins, prices, strict=True)}
    assert found(rows(**columns)) == []
    shares = Holdings.of(history(rows(**columns)).series).shares
    np.testing.assert_allclose(shares, 1 / 3 if priced else np.nan)


def test_a_pool_of_yields_alone_shows_its_run():
    frame = pool(RUN, prices=(FALL, 1)).assign(value=np.nan, base_apy_pct=2.0)
    assert kinds(frame) == ["imbalance", "off_peg"]


@pytest.mark.parametrize("seed", range(4))
def test_no_event_depends_on_a_later_row(seed):
    random, days = np.random.default_rng(seed), IRREGULAR

    def steps(size):
        return np.exp(
            (random.normal(0, size, len(days)) * (random.random(len(days)) < 0.04)).cumsum()
        )

    share = 1 / (1 + steps(1))
    frame = pool(share, prices=(steps(0.04), noise(0.001, days)), days=days, size=1e7 * steps(0.5))
    readings = frame.columns[2:]
    frame[readings] *= random.choice(
        [1, 0, np.nan, 1e3], (len(days), 4), p=[0.94, 0.01, 0.04, 0.01]
    )
    frame = frame.assign(reward_apr_pct=10 * steps(1))
    whole = history(frame, TOTAL_YIELD)
    every, cuts = events(whole, RISKS), whole.series.times[::15]
    assert len({each.kind for each in every}) >= 3
    for time, unranked in zip(cuts, flagged_at(whole, cuts), strict=True):
        known = events(history(frame[frame["time"] <= time], TOTAL_YIELD), RISKS)
        assert known == events(whole.until(time), RISKS)
        assert [(each.start, each.end, each.message) for each in known] == [
            (each.start, each.end if (each.end or np.inf) <= time else None, each.message)
            for each in every
            if each.start <= time
        ]
        assert unranked == bool({"imbalance", "off_peg"} & {*flags(known)})

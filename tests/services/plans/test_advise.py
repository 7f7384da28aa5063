import math

import numpy as np
import pytest

from app.times import DAY
from tests.support.server import NEW_YEAR_2025, pool
from tests.support.yields import yield_file

WEEK = {"horizon_hours": 168, "cost_bps": 0}


@pytest.fixture(scope="module")
def plan(server):
    def add(name, data, denomination="USD"):
        server.upload(name, data, **{"denomination": denomination} if denomination else {})

    def steady(apy, tvl, **others):
        return yield_file(base_apy_pct=apy, reward_apr_pct=0.0, tvl_usd=tvl, **others)

    add("small", steady(10.0, 1e6))
    add("large", steady(5.0, 4e6))
    add("thin", steady(10.0, 1e6, balance_0=5e5, balance_1=5e5, amplification=20, fee=0.0004))
    add("staked", steady(0.0, 1e4, staking_apy_pct=4.0))
    add("no-tvl", steady(30.0, None))
    add("old", steady(30.0, 1e7, end="2024-10-01"))
    add("a, b:c", steady(5.0, 1e6), "BTC")
    add("ether", steady(30.0, 1e7), "ETH")
    add("unknown", steady(30.0, 1e7), None)
    share = np.append(np.full(117, 0.5), [0.75, 0.85, 0.9])
    add(
        "run",
        steady(20.0, 1e7, balance_0=1e7 * share, balance_1=1e7 * (1 - share), amplification=100),
    )
    add("draining", steady(40.0, np.append(np.full(114, 1e7), np.geomspace(5e6, 1e6, 6))))
    add("emptied", steady(40.0, np.append(np.full(119, 1e7), 0)))
    add("old-tvl", steady(40.0, np.append(np.full(60, 1e7), np.full(60, np.nan))))
    add("glitch", steady(20.0, np.append(np.full(119, 5e4), 5e7)), "CHF")
    lost = pool(days=60)
    lost.loc[lost["time"] > NEW_YEAR_2025 - 3 * DAY, "value"] *= 0.9
    add("lost", lost)
    server.upload("made-up", steady(5.0, 1e6), simulated=True)
    return lambda **query: server.get("/plan", **query)


def amounts(plan):
    return {each["name"]: each["amount_usd"] for each in plan["allocations"]}


def test_two_pools_match_the_closed_form(plan):
    made = plan(amount_usd=2e6, pools="small,large", **WEEK)
    rates, tvl = np.log1p([0.1, 0.05]), np.array([1e6, 4e6])
    roots = np.sqrt(rates) * tvl
    exact = 7e6 * roots / roots.sum() - tvl
    assert amounts(made) == pytest.approx({"small": exact[0], "large": exact[1]}, abs=1)
    income = (rates * tvl * exact / (tvl + exact)).sum() * 7 / 365
    assert made["expected_gain_usd"] == pytest.approx(income, abs=0.01)
    small = made["allocations"][1]
    assert small["pool_apy_pct"] == pytest.approx(10)
    assert small["expected_apy_pct"] == pytest.approx(100 * (1.1 ** (1e6 / (1e6 + exact[0])) - 1))
    assert small["apy_lower_pct"] <= small["expected_apy_pct"] <= small["apy_upper_pct"]


def test_a_move_gives_its_costs_its_gain_and_its_days_to_break_even(plan):
    made = plan(hold="large:1000", pools="small", cost_bps=10, gas_usd=0.5)
    assert [(m["action"], m["name"], m["amount_usd"]) for m in made["moves"]] == [
        ("withdraw", "large", 1000),
        ("deposit", "small", 1000),
    ]
    daily = 1000 * (math.log(1.1) / 1.001 - math.log(1.05)) / 365
    assert made["costs"] == {"bps_usd": 1, "gas_usd": 1, "slippage_usd": 0, "total_usd": 2}
    assert made["expected_gain_usd"] == pytest.approx(30 * daily - 2, abs=0.01)
    assert made["break_even_days"] == pytest.approx(2 / daily)
    assert any("Slippage is not counted for large and small" in s for s in made["assumptions"])


def test_staying_is_an_answer_with_its_reason(plan):
    made = plan(hold=" Large : $1000 ,", pools="small", gas_usd=5)
    assert (made["advice"], made["moves"], amounts(made)) == ("stay", [], {"large": 1000})
    assert (made["expected_gain_usd"], made["break_even_days"]) == (0, None)
    assert "would earn $3.82 more, but cost $10.50" in made["explanation"]
    assert "Stay in cash" in plan(amount_usd=100, gas_usd=50)["explanation"]


def test_slippage_sends_less_to_an_otherwise_equal_pool(plan):
    made = plan(amount_usd=1e6, pools="small,thin")
    costs = {each["name"]: each["slippage_usd"] for each in made["moves"]}
    assert costs["small"] is None and costs["thin"] == made["costs"]["slippage_usd"] > 0
    assert amounts(made)["thin"] < 0.5 * amounts(made)["small"]


def test_staking_yield_takes_what_the_other_pools_would_dilute(plan):
    staked = plan(amount_usd=1e8)["allocations"][0]
    assert (staked["name"], staked["expected_apy_pct"]) == ("staked", pytest.approx(4))


def test_limits_hold_and_what_cannot_be_placed_stays_in_cash(plan):
    made = plan(amount_usd=1e6, hold="large:900000", max_share=0.5, max_tvl_share=0.2)
    assert all(each["tvl_share"] <= 0.2 + 1e-9 for each in made["allocations"])
    assert amounts(made)["large"] == 5e5 and made["moves"][0]["reason"] == "It is over your limit."
    capped = plan(amount_usd=1e6, pools="small", max_tvl_share=0.2)
    assert (amounts(capped), capped["cash_usd"]) == ({"small": 250_000}, 750_000)


def test_pools_that_cannot_be_advised_are_named_with_the_reason(plan):
    made = plan(amount_usd=1e6, exclude="staked")
    assert made["denomination"] == "USD" and amounts(made).keys() <= {"small", "large", "thin"}
    reasons = {each["name"]: each["reason"] for each in made["left_out"]}
    words = {"no-tvl": "TVL", "old": "stale", "unknown": "denom", "run": "share", "lost": "fell"}
    words |= {"staked": "excluded", "draining": "below", "emptied": "small", "old-tvl": "TVL"}
    assert reasons.keys() == words.keys()
    assert all(word in reasons[name] for name, word in words.items())


def test_money_leaves_a_pool_in_a_run_unless_the_caller_asks_for_it(plan, server):
    made = plan(hold="run:5000")
    assert "run" not in amounts(made) and "share" in made["moves"][0]["reason"]
    assert made["expected_gain_usd"] < 0 and made["break_even_days"] is None
    anyway = plan(hold="run:5000", pools="run,small", include_flagged=True)
    assert anyway["advice"] == "stay" and "imbalance" in anyway["allocations"][0]["flags"]
    for asked in (False, True):
        ranked = server.get("/forecasts", target="total_yield", include_flagged=asked)["items"]
        assert ("run" in [each["name"] for each in ranked]) == asked


def test_money_in_a_pool_that_cannot_be_judged_is_left_as_it_is(plan):
    made = plan(hold="old:700,unknown:200,large:100", max_share=0.5)
    assert (amounts(made)["old"], amounts(made)["unknown"]) == (700, 200)
    assert made["allocations"][0]["expected_apy_pct"] is None
    assert "old is left as it is" in made["explanation"]


def test_a_holding_above_the_pools_tvl_is_not_judged(plan):
    made = plan(hold="emptied:100000", pools="emptied")
    assert made["explanation"].startswith("No move is advised")
    (kept,) = made["allocations"]
    assert kept["expected_apy_pct"] is None and "whole TVL is $0" in kept["note"]


def test_one_leap_in_tvl_does_not_hide_the_dilution(plan):
    (made,) = plan(amount_usd=1e5, denomination="CHF")["allocations"]
    assert made["expected_apy_pct"] < 7


def test_leaving_a_run_is_priced_in_the_scarce_coin(plan):
    assert plan(hold="run:500000", pools="small")["moves"][0]["slippage_usd"] > 0.02 * 5e5


def test_with_every_pool_left_out_the_money_stays_in_cash(plan):
    made = plan(amount_usd=5, pools="run,ether")
    assert (made["advice"], made["cash_usd"], len(made["left_out"])) == ("stay", 5, 2)
    assert "no pool can take the money" in made["explanation"]


def test_the_holdings_choose_the_denomination_and_real_or_simulated(plan):
    assert amounts(plan(amount_usd=2000, hold="ether:1000")) == {"ether": 2000}
    assert amounts(plan(hold="a, b:c:7")) == {"a, b:c": 7}
    assert plan(hold="made-up:10")["simulated"]


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ({}, 422, "`amount_usd`"),
        ({"amount_usd": "nan"}, 422, "amount_usd"),
        ({"hold": "small:25,000"}, 422, "none in a number"),
        ({"hold": "small:25,000,large:5"}, 422, "none in a number"),
        ({"hold": "small:-5"}, 422, "POOL:USD"),
        ({"hold": "small:1,SMALL:2"}, 422, "twice"),
        ({"hold": "smal:1"}, 404, "Choose from"),
        ({"hold": "small:500", "amount_usd": 100}, 422, "give 600"),
        ({"hold": "small:5,ether:5"}, 422, "a plan in each"),
        ({"hold": "small:5,made-up:5"}, 422, "real and simulated"),
        ({"amount_usd": 5, "max_share": 25}, 422, "max_share"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(plan, server, query, status, words):
    reply = server.http.get("/plan", params=query)
    assert reply.status_code == status and words in reply.json()["detail"]

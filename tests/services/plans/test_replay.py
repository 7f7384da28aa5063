import math
import re

import numpy as np
import pytest

from app.times import DAY
from tests.support.server import NEW_YEAR_2025, pool
from tests.support.yields import noisy, yield_file

WEEKLY = {"target": "total_yield", "horizon_hours": 168, "test_share": 0.6, "models": ["auto"]}
POLICIES = ["plan", "todays_split", "best_pool", "top_apy", "by_tvl"]


def quoted(seed, days=120, held=0):
    """The first `days` of one history, as it would have been with `held` more dollars in it."""
    base = np.log1p(noisy(0.03 + seed / 50, seed=seed)) * 1e6 / (1e6 + held)
    file = yield_file(base_apy_pct=100 * np.expm1(base), reward_apr_pct=0.0, tvl_usd=1e6 + held)
    return "".join(file.splitlines(keepends=True)[: days + 1])


@pytest.fixture(scope="module")
def backtest(server):
    for seed in range(3):
        server.upload(f"whole-{seed}", quoted(seed), denomination="USD")
    server.upload("steady", yield_file(base_apy_pct=10.0, reward_apr_pct=0.0), denomination="EUR")
    server.upload("no-tvl", yield_file(tvl_usd=None), denomination="USD")
    lost = pool(days=120).assign(reward_apr_pct=20.0, tvl=1e9)
    lost.loc[lost["time"] > NEW_YEAR_2025 - 25 * DAY, "value"] *= 0.7
    server.upload("lost", lost, denomination="ETH")
    server.upload("sound", pool(1, days=120).assign(tvl=1e9), denomination="ETH")
    server.upload("ended", yield_file(reward_apr_pct=50.0, end="2024-11-15"), denomination="EUR")
    path = f"/benchmarks/{server.benchmark(**WEEKLY)['id']}/backtest"
    return lambda **query: server.http.get(path, params={"amount_usd": 1e6} | query).json()


def test_each_rebalancing_date_has_holdings_beside_the_simple_policies(backtest):
    found = backtest(start="2024-11-01", rebalance_days=14)
    assert [each["name"] for each in found["strategies"]] == POLICIES
    assert [each["time"][5:10] for each in found["holdings"]] == [
        *("11-01", "11-15", "11-29", "12-13", "12-27")
    ]
    for each in found["holdings"]:
        assert sum(each["amounts_usd"].values()) == pytest.approx(1e6, abs=0.1)
    assert found["pools"] == ["whole-0", "whole-1", "whole-2"]
    assert "TVL" in next(e["reason"] for e in found["left_out"] if e["name"] == "no-tvl")
    assert "other depositors do not react" in found["leaves_out"]


def test_it_holds_what_the_plan_would_have_said_from_the_rows_known_then(backtest, server):
    terms = {"amount_usd": 1e6, "horizon_hours": 168, "max_share": 0.6}
    first, second, *_ = backtest(start="2024-11-22", cost_bps=0.1, **terms)["holdings"]
    held = first["amounts_usd"]
    for seed in range(3):  # To 2024-11-29, with the money of the week before in the pools.
        rows = quoted(seed, days=87, held=held[f"whole-{seed}"])
        server.upload(f"then-{seed}", rows, denomination="CHF")
    hold = ",".join(f"{name.replace('whole', 'then')}:{usd}" for name, usd in held.items())
    made = server.get("/plan", hold=hold, cost_bps=0.1, **terms)
    advised = {a["name"].replace("then", "whole"): a["amount_usd"] for a in made["allocations"]}
    assert (made["advice"], made["as_of"]) == ("move", second["time"])
    assert second["amounts_usd"] == pytest.approx(advised)


def test_its_own_money_is_added_to_the_recorded_tvl(backtest):
    for each in backtest(pools="steady")["strategies"]:
        assert each["apy_pct"] == pytest.approx(100 * math.log(1.1) / 2)


def test_money_is_not_stranded_in_a_pool_whose_data_ends(backtest):
    found = backtest(denomination="EUR", start="2024-11-01")
    assert "ended" in found["holdings"][0]["amounts_usd"]
    assert found["holdings"][-1]["amounts_usd"] == {"steady": 1e6}
    assert all(np.diff(each["cumulative_pct"])[-1] > 0 for each in found["strategies"])


def test_it_bears_a_loss_and_then_leaves_the_pool(backtest):
    found = backtest(denomination="ETH", start="2024-11-01")
    assert -30 < found["strategies"][0]["return_pct"] < -26
    assert np.diff(found["strategies"][0]["cumulative_pct"]).min() == pytest.approx(-30, abs=0.1)
    assert found["holdings"][0]["amounts_usd"] == {"lost": 1e6}
    assert found["holdings"][-1]["amounts_usd"] == {"sound": pytest.approx(7e5, rel=1e-3)}


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"start": "2024-01-01"}, "No pool has a forecast by 2024-01-01"),
        ({"start": "2025-01-01"}, "Give an earlier start"),
        ({"start": "01/11/2024"}, "write it as"),
        ({"start": "1900-01-01"}, "Give a later start"),
        ({"top": 2}, "Leave out `top`"),
        ({"pools": "no-tvl"}, "needs a pool with a TVL"),
    ],
)
def test_a_replay_that_cannot_be_made_says_why(backtest, query, words):
    assert words in backtest(**query)["detail"]


def test_a_trained_model_does_not_see_the_end_of_the_data_coming(server):
    frame = pool(days=150, step=DAY).assign(tvl=1e9)
    frame.loc[frame.index[-1], "value"] /= 2
    server.upload("last-row", frame)
    server.upload("goes-on", pool(1, 170, DAY, NEW_YEAR_2025 + 20 * DAY).assign(tvl=1.0))
    run = server.benchmark(pools=["last-row", "goes-on"], models=["knn"], horizon_hours=480)["id"]
    found = server.get(f"/benchmarks/{run}/backtest", amount_usd=1e4, start="2024-12-01")
    assert found["strategies"][0]["return_pct"] == pytest.approx(-50, abs=1)


def test_a_donation_is_shared_and_a_loss_in_a_gap_is_borne_whole(server):
    gift, gap = (pool(seed, days=120).assign(tvl=2e4) for seed in range(2))
    gift.loc[gift["time"] > NEW_YEAR_2025 - 20.3 * DAY, "value"] *= 1.1
    gap = gap[~gap["time"].between(NEW_YEAR_2025 - 35 * DAY, NEW_YEAR_2025 - 10 * DAY)].copy()
    gap.loc[gap["time"] > NEW_YEAR_2025 - 10 * DAY, "value"] /= 2
    for name, frame in (("gift", gift), ("gap", gap)):
        server.upload(name, frame)
    run = server.benchmark(pools=["gift", "gap"], models=["smoothing"], test_share=0.6)["id"]
    for name, earned in (("gift", 0.2), ("gap", -50)):
        found = server.get(f"/benchmarks/{run}/backtest", amount_usd=1e6, pools=name)
        assert found["strategies"][-1]["return_pct"] == pytest.approx(earned, abs=0.15)


def test_on_eight_real_pools_the_plan_earns_most(server, data):
    files = [f for f in data.glob("yields/curve-*.csv") if not re.search("eth|fxb|dai", f.stem)]
    for file in files:
        server.upload(file.stem, file.read_bytes(), denomination="USD")
    run = server.benchmark(pools=[each.stem for each in files], **WEEKLY)["id"]
    found = server.get(f"/benchmarks/{run}/backtest", amount_usd=1e6, start="2026-03-20")
    yields = {each["name"]: each["apy_pct"] for each in found["strategies"]}
    assert len(found["pools"]) == 8 and max(yields, key=yields.get) == "plan"
    assert yields["plan"] >= yields["by_tvl"] + 0.6

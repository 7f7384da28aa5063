"""Total yield through the API: its parts, its ranking, its benchmarks and what it leaves alone."""

import io
import math

import numpy as np
import pandas as pd
import pytest

from app.times import DAY
from tests.support.server import NEW_YEAR_2025, pool
from tests.support.yields import noisy, yield_file

MONTH = {"target": "total_yield", "horizon_hours": 720}
WEEK = {"target": "total_yield", "horizon_hours": 168}


@pytest.fixture(scope="module")
def pools(server):
    server.upload("quoted", yield_file(base_apy_pct=noisy(2)))
    server.upload("base-only", yield_file(base_apy_pct=noisy(3, seed=1), reward_apr_pct=None))
    server.upload("whole", yield_file(staking_apy_pct=3.0, crv_apr_pct=1.0))
    server.upload("priced", pool(days=120))
    server.upload("both", pool(days=120).assign(reward_apr_pct=4.0, base_apy_pct=50.0))
    lost = pool(days=120).assign(reward_apr_pct=40.0)
    lost.loc[lost["time"] > NEW_YEAR_2025 - 3 * DAY, "value"] *= 0.9
    server.upload("=lost", lost)
    return server


def test_the_parts_add_up_and_an_unknown_one_is_not_zero(pools):
    ranking = pools.get("/forecasts", **MONTH)
    ranked = {each["name"]: each for each in ranking["items"]}
    for each in ranked.values():
        assert sum(filter(None, each["parts"].values())) == pytest.approx(each["expected_apy_pct"])
        assert each["apy_lower_pct"] <= each["apy_pct"] <= each["apy_upper_pct"]
        assert 0 <= each["fall_chance"] <= 1
        assert each["borrowed"]
    unknown = {
        name: [k for k, v in row["parts"].items() if v is None] for name, row in ranked.items()
    }
    assert unknown == {
        "whole": [],
        "quoted": ["staking"],
        "both": ["staking"],
        "base-only": ["staking", "rewards"],
        "priced": ["staking", "rewards"],
    }
    assert [name for name, each in ranked.items() if not each["partial"]] == ["whole"]
    assert ranked["whole"]["rank"] == 1
    assert ranked["whole"]["trailing_apy_pct"] == pytest.approx(
        100 * (1.02 * 1.03 * math.e**0.05 - 1)
    )
    assert [(each["name"], each["flags"][0]) for each in ranking["unranked"]] == [("=lost", "loss")]


def test_a_quoted_base_apy_is_not_counted_beside_the_virtual_price(pools):
    both, priced = (pools.get(f"/pools/{name}/forecast", **WEEK) for name in ("both", "priced"))
    assert both["today"]["base"] == pytest.approx(priced["today"]["base"], rel=0.03)


def test_quotes_leave_the_forecast_of_the_price_as_it_was(pools):
    both, priced = (pools.get(f"/pools/{name}/forecast") for name in ("both", "priced"))
    assert (both["target"], both["parts"]) == ("virtual_price", None)
    assert both["forecast"] == priced["forecast"]


def test_a_pool_with_no_virtual_price_shows_none(pools):
    about = pools.get("/pools/quoted")
    assert (about["last_value"], about["targets"]) == (None, ["total_yield"])
    assert pools.get("/pools/quoted/history")["price"]["values"] == []
    assert {each["value"] for each in pools.get("/pools/quoted/observations")["items"]} == {None}
    for refused in (
        pools.http.get("/pools/quoted/forecast"),
        pools.http.post("/benchmarks", json={"pools": ["quoted"]}),
    ):
        assert refused.status_code == 422
        assert "target=total_yield" in refused.json()["detail"]
    assert {each["name"] for each in pools.get("/forecasts")["items"]} == {"both", "priced"}


def test_a_boost_multiplies_only_the_crv(pools):
    def gain(name):
        plain, boosted = (pools.get(f"/pools/{name}/forecast", boost=b, **WEEK) for b in (1, 2))
        assert boosted["apy_lower_pct"] <= boosted["apy_pct"] <= boosted["apy_upper_pct"]
        shares = (each["parts"]["rewards"] / each["parts"]["base"] for each in (boosted, plain))
        return next(shares) / next(shares), boosted["explanation"]

    assert gain("whole")[0] == pytest.approx(1.2)
    factor, explanation = gain("quoted")
    assert factor == pytest.approx(2)
    assert "does not say how much of them is CRV" in explanation
    assert pools.http.get("/forecasts", params={"boost": 2}).status_code == 422


def test_the_explanation_has_the_numbers_and_no_feature_names(pools):
    reply = pools.get("/pools/base-only/forecast", **MONTH)
    assert f"expected to earn {reply['expected_apy_pct']:.2f}% a year" in reply["explanation"]
    assert "staking yield and reward yield are not known" in reply["explanation"]
    assert "untested" in reply["explanation"]
    assert "_" not in reply["explanation"]


def test_the_ranking_downloads_with_blanks_for_unknown_parts(pools):
    text = pools.http.get("/forecasts", params=MONTH | {"format": "csv"}).text
    table = pd.read_csv(io.StringIO(text)).set_index("name")
    assert table["rank"].tolist()[:-1] == [1, 2, 3, 4, 5]
    assert table["staking_apy_pct"].notna().tolist() == [True, *[False] * 5]
    assert "a loss" in table.loc["'=lost", "reason"]


def test_each_horizon_is_tested_and_served_apart(pools):
    pools.upload("tested", yield_file(base_apy_pct=noisy(2), end="2020-01-01"))
    try:
        ended = pools.benchmark(pools=["tested"], test_share=0.6, **WEEK)
        assert (ended["status"], ended["test_share"]) == ("succeeded", 0.6)
        week, month = (pools.get("/pools/tested/forecast", **each) for each in (WEEK, MONTH))
        assert (week["benchmark"], month["benchmark"]) == (ended["id"], None)
        trees = pools.get("/pools/tested/forecast", model="xgboost", **WEEK)
        assert sum(filter(None, trees["parts"].values())) == pytest.approx(
            trees["expected_apy_pct"]
        )

        rows = pools.get(f"/benchmarks/{ended['id']}/predictions", model="auto")["items"]
        assert len(rows) == pytest.approx(0.6 * (120 - 14), abs=1)
        board = pools.get("/leaderboard", target="total_yield")
        (auto,) = [each for each in board["rows"] if each["model"] == "auto"]
        errors = [(each["fall_chance"] - each["fell"]) ** 2 for each in rows]
        assert (board["reference"], auto["brier"]) == (
            "trailing_7d",
            pytest.approx(np.mean(errors)),
        )
    finally:
        pools.http.delete("/pools/tested")


def test_a_week_of_daily_quotes_is_enough(pools):
    for days, status in ((5, 422), (7, 200)):
        pools.upload("new", yield_file(days, end="2020-01-01"))
        assert pools.http.get("/pools/new/forecast", params=MONTH).status_code == status
    pools.http.delete("/pools/new")


def test_a_gap_breaks_the_chart_and_is_in_no_prediction(pools):
    pools.upload("gapped", yield_file(60, end="2020-01-01", base_apy_pct=noisy(2, 60)))
    pools.upload("gapped", yield_file(20, end="2020-01-26", base_apy_pct=noisy(2, 20)))
    assert pools.get("/pools/gapped/history")["daily"]["values"].count(None) == 1
    ended = pools.benchmark(pools=["gapped"], models=["no_change"], test_share=0.5, **WEEK)
    rows = pools.get(f"/benchmarks/{ended['id']}/predictions", model="no_change")["items"]
    before = [each["target_time"] < "2020-01-02" for each in rows]
    after = [each["origin"] >= "2020-01-07" for each in rows]
    assert any(before) and any(after) and np.logical_or(before, after).all()
    pools.http.delete("/pools/gapped")


def test_a_served_forecast_gets_its_outcome_though_older_quotes_move_the_index(pools):
    pools.upload("live", yield_file(30, end="2020-01-01"))
    pools.get("/pools/live/forecast", **WEEK)
    pools.upload("live", yield_file(80, end="2020-01-09"))
    record = pools.get("/pools/live/track-record")
    pools.http.delete("/pools/live")
    (item,), (row,) = record["items"], record["rows"]
    assert (record["target"], row["horizon_hours"]) == ("total_yield", 168)
    assert math.log(item["actual"] / item["last"]) == pytest.approx(
        (math.log(1.02) + 0.05) * 7 / 365
    )


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"target": "total_yield", "protocol": "curve-paper"}, "forecasts prices"),
        ({"protocol": "crypto-paper", "test_share": 0.5}, "whole months"),
        ({"pools": ["priced"], "target": "coin_price"}, "Only a coin"),
        ({"horizon_hours": 721}, "720"),
    ],
)
def test_a_request_that_cannot_be_met_names_the_cause(pools, request_, cause):
    reply = pools.http.post("/benchmarks", json=request_)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)


def test_rewards_that_outlast_the_price_leave_the_base_unknown_and_not_flat(pools):
    frame = pool(days=60).assign(reward_apr_pct=4.0)
    frame.loc[frame["time"] > NEW_YEAR_2025 - 20 * DAY, "value"] = np.nan
    pools.upload("unread", frame)
    reply = pools.get("/pools/unread/forecast", **WEEK)
    pools.http.delete("/pools/unread")
    assert (reply["parts"]["base"], reply["flags"]) == (None, ["stale"])
    assert reply["parts"]["rewards"] == pytest.approx(4, rel=0.25)


def test_rewards_that_become_known_are_no_rise_in_the_sparkline(pools):
    pools.upload("late", yield_file(60, reward_apr_pct=[*[np.nan] * 55, *[5.0] * 5]))
    sparkline = pools.get("/pools/late")["sparkline"]
    pools.http.delete("/pools/late")
    assert sparkline == pytest.approx([100 * (1.02 * math.e**0.05 - 1)] * 5, rel=1e-3)

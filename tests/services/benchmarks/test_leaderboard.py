"""An answer depends only on its question, and not on what else the server has done."""

import numpy as np
import pandas as pd
import pytest

from app.times import DAY, HOUR
from tests.support.checks import growth, predictions, refusal, rows_by_model
from tests.support.server import NEW_YEAR_2025, Server, pool

RULES = ["smoothing"]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("independence")) as server:
        for seed, name in enumerate(("usdc", "usdt", "weth", "bystander")):
            server.upload(name, pool(seed, days=120))
        server.upload("flat", pool(days=60)[["time"]].assign(value=1.01))
        server.upload("brief", pool(5, days=20))
        server.upload("made-up", pool(6, days=40), simulated=True)
        server.upload("btc", pool(7, days=60)[["time", "value"]], "coin")
        yield server


def test_benchmarks_of_other_pools_leave_a_pools_forecast_as_it_was(own):
    def forecasts():
        # A new row's worth of version, so that no stored forecast is merely repeated.
        own.upload("bystander", pool(3, days=120)[:1].assign(tvl=next(tvls)), overwrite=True)
        return own.get("/pools/bystander/forecast"), own.http.get(pooled)

    pooled, tvls = "/pools/bystander/forecast?model=pooled_xgboost", iter(range(1, 9))
    alone, _ = forecasts()
    own.benchmark(pools=["flat"], models=["pooled_xgboost"])
    default, empty = forecasts()
    assert default == alone
    assert "has not been trained" in refusal(empty, 404)

    rich = own.benchmark(pools=["usdc", "usdt"], models=["pooled_xgboost"])
    own.benchmark(pools=["brief"], models=["pooled_xgboost"])
    default, borrowed = forecasts()
    assert (default, borrowed.json()["benchmark"]) == (alone, rich["id"])
    widths = [each["upper"] - each["lower"] for each in (alone, borrowed.json())]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_an_untested_pool_is_served_at_each_horizon_and_level(own):
    day, week, wide = (
        own.get("/pools/bystander/forecast", **query)
        for query in ({}, {"horizon_hours": 168}, {"level": 0.99})
    )
    assert 4 < week["return_pct"] / day["return_pct"] < 12
    assert wide["lower"] < day["lower"] < day["upper"] < wide["upper"]
    assert "longer horizon" in refusal(
        own.http.get("/pools/bystander/forecast?horizon_hours=1"), 422
    )


@pytest.fixture(scope="module")
def boards(own):
    requests = {
        "usual": {"pools": ["usdc", "usdt", "weth"], "coins": ["btc"]},
        "week": {"pools": ["usdc"], "horizon_hours": 168},
        "paper": {"pools": ["usdc"], "protocol": "curve-paper"},
        "simulated": {"pools": ["made-up"]},
    }
    return {name: own.benchmark(models=RULES, **request) for name, request in requests.items()}


def test_the_default_leaderboard_is_the_real_standard_one_for_a_day(own, boards):
    for name, query in (
        ("usual", {}),
        ("usual", {"series": "usdc"}),
        ("week", {"horizon_hours": 168}),
        ("paper", {"protocol": "curve-paper"}),
        ("simulated", {"simulated": True}),
        ("simulated", {"series": "made-up"}),
    ):
        assert own.get("/leaderboard", **query)["benchmark"] == boards[name]["id"], query
    assert "No such benchmark" in refusal(own.http.get("/leaderboard?horizon_hours=6"), 404)
    refusal(own.http.get(f"/leaderboard?benchmark={boards['week']['id']}&horizon_hours=24"), 422)


def test_pools_and_coins_have_separate_boards(own, boards):
    for query, reference, count in (({}, "trailing_1d", 3), ({"kind": "coin"}, "no_change", 1)):
        board = own.get("/leaderboard", benchmark=boards["usual"]["id"], **query)
        assert (board["reference"], board["rows"][0]["series_count"]) == (reference, count)
        assert [r["model"] for r in board["rows"] if r["verdict"] == "reference"] == [reference]


def test_a_week_is_judged_against_the_last_week_and_says_when_that_is_too_short(own, boards):
    rows = rows_by_model(own, boards["week"])
    assert (rows["trailing_7d"]["verdict"], rows["trailing_7d"]["skill"]) == ("reference", 0)
    assert rows["smoothing"]["verdict"] == "too short to tell"


def test_the_mean_that_ranks_is_stored_and_scored(own, boards):
    frame = predictions(own, boards["usual"], series="usdc")
    bias = (
        1e4 * (growth(frame, "expected") - growth(frame, "actual")).groupby(frame["model"]).mean()
    )
    for model, row in rows_by_model(own, boards["usual"], series="usdc").items():
        assert row["bias"] == pytest.approx(bias[model], abs=1e-8)
    naive = frame["model"] != "smoothing"
    assert ((frame["expected"] == frame["forecast"]) == naive).all()
    assert own.get("/pools/usdc/forecast", model="no_change")["expected_apy_pct"] == 0

    tested = frame[~naive].iloc[0]
    history = pool(0, days=120)
    own.upload(
        "back-then", history[history["time"] <= pd.Timestamp(tested["origin"]).value // 1000]
    )
    apy = 100 * ((tested["expected"] / tested["last"]) ** 365 - 1)
    assert own.get("/pools/back-then/forecast")["expected_apy_pct"] == pytest.approx(apy)


def test_the_default_backtest_keeps_to_one_denomination(own, boards):
    found = own.get(f"/benchmarks/{boards['usual']['id']}/backtest")
    assert (found["denomination"], found["pools"]) == ("USD", ["usdc", "usdt"])
    assert found["left_out"] == [{"name": "weth", "reason": "Its denomination is ETH."}]


def test_a_replaced_history_loses_its_skill_but_a_correction_does_not(own, boards):
    def skill_after(frame):
        own.upload("usdt", frame, overwrite=True)
        return own.get("/pools/usdt/forecast", model="smoothing")["skill"]

    history = pool(1, days=120)
    tested = skill_after(history)
    assert tested is not None
    assert skill_after(history.assign(value=2 * history["value"])) == tested
    assert skill_after(history[-9:-8].assign(value=2.5)) == tested
    assert skill_after(pool(9, days=120)) is None
    assert rows_by_model(own, boards["usual"], series="usdt")["smoothing"]["skill"] == tested


def test_a_series_whose_spacing_changes_is_tested_to_its_end(own):
    times = (
        NEW_YEAR_2025 - 400 * DAY + HOUR * np.append(np.arange(1000), 999 + 25 * np.arange(1, 300))
    )
    steps = (
        np.diff(times, prepend=times[0]) / DAY * np.random.default_rng(0).lognormal(-10, 0.3, 1299)
    )
    own.upload("thinning", pd.DataFrame({"time": times, "value": np.exp(steps.cumsum())}))
    frame = predictions(own, own.benchmark(pools=["thinning"], models=RULES), model="smoothing")
    assert pd.Timestamp(frame["origin"].iloc[-1]).value // 1000 == times[-2]
    assert len(frame) > 200


@pytest.mark.parametrize(
    "path",
    ["/pools/usdc/forecast?days=30", "/forecasts?x=1", "/pools?_=1", "/forecasts?model=a&model=b"],
)
def test_an_unknown_or_repeated_parameter_is_refused(own, path):
    assert "query" in refusal(own.http.get(path), 422)

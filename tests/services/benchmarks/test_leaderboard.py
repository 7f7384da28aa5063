"""Which leaderboard a question gets, and what its models are judged against."""

import pandas as pd
import pytest

from tests.support.checks import growth, predictions, refusal, rows_by_model
from tests.support.server import pool

RULES = ["smoothing"]


@pytest.fixture(scope="module")
def boards(server):
    """The only benchmarks that this file runs, since some tests read the newest."""
    for seed, name in enumerate(("usdc", "usdt", "weth")):
        server.upload(name, pool(seed, days=120))
    server.upload("made-up", pool(6, days=40), simulated=True)
    server.upload("btc", pool(7, days=60)[["time", "value"]], "coin")
    requests = {
        "usual": {"pools": ["usdc", "usdt", "weth"], "coins": ["btc"]},
        "week": {"pools": ["usdc"], "horizon_hours": 168},
        "paper": {"pools": ["usdc"], "protocol": "curve-paper"},
        "simulated": {"pools": ["made-up"]},
    }
    return {name: server.benchmark(models=RULES, **request) for name, request in requests.items()}


def test_the_default_leaderboard_is_the_real_standard_one_for_a_day(server, boards):
    for name, query in (
        ("usual", {}),
        ("usual", {"series": "usdc"}),
        ("week", {"horizon_hours": 168}),
        ("paper", {"protocol": "curve-paper"}),
        ("simulated", {"simulated": True}),
        ("simulated", {"series": "made-up"}),
    ):
        assert server.get("/leaderboard", **query)["benchmark"] == boards[name]["id"], query
    assert "No such benchmark" in refusal(server.http.get("/leaderboard?horizon_hours=6"), 404)
    refusal(server.http.get(f"/leaderboard?benchmark={boards['week']['id']}&horizon_hours=24"), 422)


def test_pools_and_coins_have_separate_boards(server, boards):
    for query, reference, count in (({}, "trailing_1d", 3), ({"kind": "coin"}, "no_change", 1)):
        board = server.get("/leaderboard", benchmark=boards["usual"]["id"], **query)
        assert (board["reference"], board["rows"][0]["series_count"]) == (reference, count)
        assert [r["model"] for r in board["rows"] if r["verdict"] == "reference"] == [reference]


def test_a_week_is_judged_against_the_last_week_and_says_when_that_is_too_short(server, boards):
    rows = rows_by_model(server, boards["week"])
    assert (rows["trailing_7d"]["verdict"], rows["trailing_7d"]["skill"]) == ("reference", 0)
    assert rows["smoothing"]["verdict"] == "too short to tell"


def test_the_mean_that_ranks_is_stored_and_scored(server, boards):
    frame = predictions(server, boards["usual"], series="usdc")
    bias = (
        1e4 * (growth(frame, "expected") - growth(frame, "actual")).groupby(frame["model"]).mean()
    )
    for model, row in rows_by_model(server, boards["usual"], series="usdc").items():
        assert row["bias"] == pytest.approx(bias[model], abs=1e-8)
    naive = frame["model"] != "smoothing"
    assert ((frame["expected"] == frame["forecast"]) == naive).all()
    assert server.get("/pools/usdc/forecast", model="no_change")["expected_apy_pct"] == 0

    tested = frame[~naive].iloc[0]
    history = pool(0, days=120)
    server.upload(
        "back-then", history[history["time"] <= pd.Timestamp(tested["origin"]).value // 1000]
    )
    apy = 100 * ((tested["expected"] / tested["last"]) ** 365 - 1)
    assert server.get("/pools/back-then/forecast")["expected_apy_pct"] == pytest.approx(apy)

"""Upload, benchmark, leaderboard and forecast, with the Curve paper's six models.

`tests/faults/test_compose.py` makes the same calls on Postgres.
"""

import numpy as np
import pandas as pd
import pytest

from app.forecasting.models.registry import BASELINES
from app.times import DAY, iso
from tests.support.checks import predictions, refusal, rows_by_model
from tests.support.server import NEW_YEAR_2025, pool

SIX = ["random_forest", "xgboost", "lstm", "transformer", "qnn", "qsvm_qnn"]
POOLS = {"calls-full": pool(1, days=60), "calls-bare": pool(2, days=60)[["time", "value"]]}


@pytest.fixture(scope="module")
def benchmark(server):
    """The only one that this file runs, so it is the newest."""
    for name, frame in POOLS.items():
        server.upload(name, frame)
    reply = server.http.post("/benchmarks", json={"pools": [*POOLS], "models": SIX})
    assert reply.status_code == 202
    assert reply.headers["location"] == f"/benchmarks/{reply.json()['id']}"
    ended = server.ended(reply.json()["id"])
    assert ended["status"] == "succeeded", ended["failures"]
    total = reply.json()["progress"]["total"]
    assert ended["progress"] == {"done": total, "failed": 0, "total": total}
    return ended


def test_the_leaderboard_ranks_the_models_beside_the_baselines(server, benchmark):
    board = server.get("/leaderboard")
    assert (board["benchmark"], board["unit"]) == (benchmark["id"], "basis points")
    assert {row["model"] for row in board["rows"]} == {*SIX, *BASELINES}
    assert [row["rank"] for row in board["rows"]] == list(range(1, 11))
    skills = [row["skill"] for row in board["rows"]]
    assert skills == sorted(skills, reverse=True)
    by_rmse = [row["rmse"] for row in server.get("/leaderboard", sort="rmse")["rows"]]
    assert by_rmse == sorted(by_rmse)
    rows = rows_by_model(server, benchmark)
    assert (rows["trailing_1d"]["skill"], rows["trailing_1d"]["verdict"]) == (0, "reference")
    for model in SIX:
        assert rows[model]["skill_lower"] <= rows[model]["skill"] <= rows[model]["skill_upper"]
        assert min(rows[model][key] for key in ("train_mae", "mae_sd", "training_seconds")) > 0


def test_the_scores_follow_from_the_predictions(server, benchmark):
    frame = predictions(server, benchmark)
    frame["error"] = 1e4 * np.log(frame["forecast"] / frame["actual"]).abs()
    mae = frame.pivot_table("error", index="series", columns="model")
    skill = 1 - np.exp(np.log(mae.div(mae["trailing_1d"], axis=0)).mean())
    for model, row in rows_by_model(server, benchmark).items():
        assert row["skill"] == pytest.approx(skill[model], abs=1e-4)
        assert row["mae"] == pytest.approx(mae[model].mean(), rel=1e-4)
    one = rows_by_model(server, benchmark, series="CALLS-BARE")["qnn"]
    assert one["mae"] == pytest.approx(mae.loc["calls-bare", "qnn"], rel=1e-4)


def test_every_model_is_tested_on_the_last_fifth_of_the_same_origins(server, benchmark):
    stored = POOLS["calls-full"].set_index("time")["value"]
    eligible = stored.loc[stored.index[0] + 7 * DAY : stored.index[-1] - DAY].index
    tested = eligible[int(0.8 * len(eligible)) :]
    for _, rows in predictions(server, benchmark, series="calls-full").groupby("model"):
        assert rows["origin"].tolist() == [iso(each) for each in tested]
        assert rows["actual"].tolist() == pytest.approx(stored[tested + DAY].tolist(), rel=1e-13)
        assert ((rows["lower"] <= rows["forecast"]) & (rows["forecast"] <= rows["upper"])).all()


@pytest.mark.parametrize("model", [*SIX, "median_7d"])
def test_each_model_forecasts_a_day_past_the_newest_row(server, benchmark, model):
    for name, frame in POOLS.items():
        made = server.get(f"/pools/{name}/forecast", model=model)
        assert (made["as_of"], made["target_time"]) == (
            iso(NEW_YEAR_2025),
            iso(NEW_YEAR_2025 + DAY),
        )
        assert made["last"] == frame["value"].iloc[-1] < made["forecast"]
        assert made["lower"] < made["forecast"] < made["upper"]
        assert made["apy_pct"] == pytest.approx(
            100 * ((made["forecast"] / made["last"]) ** 365 - 1)
        )
        assert (made["stale"], made["simulated"]) == (True, False)
        assert bool(made["drivers"]) == (model in ("xgboost", "random_forest"))


def test_the_caller_chooses_the_interval_level(server, benchmark):
    narrow, usual, wide = (
        server.get("/pools/calls-full/forecast", model="xgboost", level=level)
        for level in (0.5, 0.9, 0.99)
    )
    assert wide["lower"] <= usual["lower"] < narrow["lower"]
    assert narrow["upper"] < usual["upper"] <= wide["upper"]


def test_several_models_are_served_as_their_average(server, benchmark):
    lstm, qnn, both = (
        server.get("/pools/calls-full/forecast", model=model)
        for model in ("lstm", "qnn", "QNN,lstm")
    )
    assert both["forecast"] == pytest.approx((lstm["forecast"] + qnn["forecast"]) / 2, rel=1e-14)
    assert both["components"] == {"lstm": 0.5, "qnn": 0.5}
    assert both["lower"] < both["forecast"] < both["upper"]
    (tracked,) = server.get("/pools/calls-full/track-record", model="qnn,lstm")["items"]
    assert (tracked["forecast"], tracked["actual"]) == (both["forecast"], None)


@pytest.fixture
def later(server, benchmark):
    """The time of one more row, with only a price. It is taken out again after the test.

    A pool of that test's own would cost training all six models once more.
    """
    time, last = NEW_YEAR_2025 + DAY // 4, POOLS["calls-full"]["value"].iloc[-1]
    server.upload("calls-full", pd.DataFrame({"time": [time], "value": [last + 1e-5]}))
    yield time
    path = "/pools/calls-full/observations"
    server.http.delete(path, params={"start": iso(time)}).raise_for_status()


def test_a_newest_row_with_blanks_makes_a_new_forecast_from_every_model(server, benchmark, later):
    for model in SIX:
        made = server.get("/pools/calls-full/forecast", model=model)
        assert (made["as_of"], made["benchmark"]) == (iso(later), benchmark["id"])


def test_unknown_names_are_answered_with_the_valid_ones(server, benchmark):
    get, post = server.http.get, server.http.post
    assert "calls-bare" in refusal(get("/pools/calls-bar/forecast"), 404)
    assert "qsvm_qnn" in refusal(get("/pools/calls-bare/forecast?model=qsvm"), 422)
    assert "calls-bare" in refusal(post("/benchmarks", json={"pools": ["calls-bar"]}), 404)
    assert "qsvm_qnn" in refusal(post("/benchmarks", json={"models": ["qsvm"]}), 422)
    assert "calls-bare" in refusal(get("/leaderboard?series=calls-bar"), 404)
    assert "POST /benchmarks" in refusal(get("/pools/calls-bare/forecast?model=tcn"), 404)
    assert "horizon" in refusal(post("/benchmarks", json={"horizon": 6}), 422)

"""Errors that no retry fixes, and models that cheat. Neither holds up or misleads the rest."""

import sqlite3
from contextlib import closing, contextmanager

import numpy as np
import pytest

from app.times import DAY
from tests.support.checks import growth, predictions, refusal, rows_by_model
from tests.support.server import Server, pool


@pytest.fixture(scope="module")
def api(tmp_path_factory, plug_ins):
    with Server(tmp_path_factory.mktemp("stuck")) as server:
        server.upload("long", pool(days=200, step=DAY))
        server.upload("flat", pool(days=60).assign(value=1.01))
        yield server


@contextmanager
def broken(api, write):
    """While it lasts, that write fails as it would on a database with a missing table."""
    with closing(sqlite3.connect(api.folder / "curvecast.db", timeout=60)) as database:
        database.execute(f"CREATE TRIGGER broken BEFORE {write} BEGIN SELECT * FROM gone; END")
        try:
            yield
        finally:
            database.execute("DROP TRIGGER broken")


@pytest.mark.parametrize("write", ["INSERT ON results", "DELETE ON artifacts"])
def test_a_permanent_error_in_scoring_fails_that_benchmark_alone(api, write):
    with broken(api, write):
        ended = api.benchmark(pools=["long"], models=["no_change"])
    assert (ended["status"], ended["error"].split(".")[0]) == (
        "failed",
        "Scoring failed with OperationalError",
    )
    assert api.benchmark(pools=["long"], models=["no_change"])["status"] == "succeeded"


def test_a_permanent_error_is_not_blamed_on_the_storage(api):
    with broken(api, "INSERT ON chunks"):
        assert "Its log has the cause" in refusal(api.send("new", pool()), 500)


def test_a_global_models_failure_is_on_each_series_board(api):
    with broken(api, "INSERT ON artifacts"):
        ended = api.benchmark(pools=["long"], models=["pooled_xgboost"])
    failures = api.get("/leaderboard", benchmark=ended["id"], series="long")["failures"]
    assert [(each["series"], each["model"]) for each in failures] == [(None, "pooled_xgboost")]


def test_a_model_that_sees_the_future_is_reported_and_ranked_on_no_series(api):
    cheats = ["peeking", "smoothed", "prescient"]
    ended = api.benchmark(pools=["long", "flat"], models=[*cheats, "elephant"])
    reasons = {each["model"]: each["reason"] for each in ended["failures"]}
    assert (ended["status"], sorted(reasons)) == ("partial", sorted(cheats))
    assert "rows.target" in reasons["peeking"] and "not ranked" in reasons["smoothed"]
    for query in ({}, {"series": "flat"}):
        assert rows_by_model(api, ended, **query).keys().isdisjoint(cheats)
    refusal(api.http.get("/pools/flat/forecast?model=peeking"), 404)

    # The honest one is served with as much past as it was tested with.
    tested = growth(predictions(api, ended, series="long", model="elephant"))
    served = api.get("/pools/long/forecast", model="elephant")
    assert (tested > 0).all() and np.log(served["forecast"] / served["last"]) > 0

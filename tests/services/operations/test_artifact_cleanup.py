"""Which artifacts are cleared away, and what is served all the same."""

import pytest

from tests.support.checks import artifacts, refusal
from tests.support.server import pool

FRAME = pool(days=60)
XGBOOST = "/pools/kept/forecast?model=xgboost"


@pytest.fixture
def trained(empty_server):
    """The id of the only benchmark, which has the default models."""
    empty_server.upload("kept", FRAME[:200])
    benchmark = empty_server.benchmark(pools=["kept"])
    assert artifacts(empty_server, "xgboost")
    return benchmark["id"]


def add_a_row(server):
    """A forecast after this has to come from the artifact, not from the database."""
    server.upload("kept", FRAME[: server.get("/pools/kept")["observations"] + 1])


def test_forecasts_survive_a_restart_with_no_retraining(empty_server, trained):
    made, written = empty_server.get(XGBOOST), artifacts(empty_server)
    empty_server.stop()
    empty_server.start()
    assert empty_server.get(XGBOOST) == made
    add_a_row(empty_server)
    assert empty_server.get(XGBOOST)["as_of"] > made["as_of"]
    assert artifacts(empty_server) == written


def test_superseded_artifacts_are_pruned_but_no_leaderboard(empty_server, trained):
    made = []
    for _ in range(4):
        add_a_row(empty_server)
        made.append(empty_server.benchmark(pools=["kept"], models=["arima"])["id"])
    assert len(artifacts(empty_server, "arima")) == 2
    assert empty_server.get("/pools/kept/forecast", model="arima")["benchmark"] == made[-1]
    assert empty_server.get("/leaderboard", benchmark=made[0])["rows"]
    add_a_row(empty_server)
    assert empty_server.http.get(XGBOOST).is_success  # Older than all four, and still being served.
    assert empty_server.get("/pools/kept/forecast", model="arima", benchmark=made[0])["forecast"]


def test_deleting_a_benchmark_takes_its_artifacts(empty_server, trained):
    assert empty_server.http.delete(f"/benchmarks/{trained}").status_code == 204
    assert not artifacts(empty_server)


def test_deleting_a_series_takes_its_artifacts_and_leaves_its_leaderboards(empty_server, trained):
    empty_server.get(XGBOOST)
    assert empty_server.http.delete("/pools/kept").status_code == 204
    refusal(empty_server.http.get(XGBOOST), 404)
    assert not artifacts(empty_server)
    assert empty_server.get("/leaderboard", benchmark=trained, series="kept")["rows"]
    empty_server.upload("kept", FRAME)
    assert "POST /benchmarks" in refusal(empty_server.http.get(XGBOOST), 404)

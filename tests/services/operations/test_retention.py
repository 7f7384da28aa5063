"""What a server keeps, rebuilds and clears away over its life. The tests run in order."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.services.operations.demo import POOLS
from app.times import DAY
from tests.support.checks import refusal
from tests.support.server import NEW_YEAR_2025, Server, pool, until

FRAME = pool(days=60, end=NEW_YEAR_2025 + 10 * DAY)
XGBOOST = "/pools/kept/forecast?model=xgboost"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("lifecycle"), "--demo") as server:
        yield server


def artifacts(server, model=None):
    """Each artifact's folder, and when it was written."""
    manifests = (server.folder / "models_store").glob("[!.]*/manifest.json")
    return {
        each.parent: each.stat().st_mtime_ns
        for each in manifests
        if model in (None, json.loads(each.read_text())["model"])
    }


def add_a_row(server):
    """A forecast after this has to come from the artifact, not from the database."""
    server.upload("kept", FRAME[: server.get("/pools/kept")["observations"] + 1])


def test_the_demo_is_ready_to_use_and_marked_simulated_everywhere(own):
    assert own.ended(1)["status"] == "succeeded"
    of_pool = ["", "/forecast", "/observations", "/history", "/track-record"]
    of_benchmark = ["", "/predictions", "/scores", "/ensembles", "/backtest"]
    paths = [f"/pools/demo-usd{each}" for each in of_pool] + ["/leaderboard", "/forecasts"]
    for path in paths + [f"/benchmarks/1{each}" for each in of_benchmark]:
        assert own.get(path)["simulated"] is True, path
    assert "/forecast" in own.log


def test_pools_are_ranked_by_expected_yield_and_filtered(own):
    items = own.get("/forecasts")["items"]
    expected = [each["expected_apy_pct"] for each in items]
    assert (len(items), expected) == (len(POOLS), sorted(expected, reverse=True))
    assert sum(own.get("/pools/demo-eth/forecast")["components"].values()) == pytest.approx(1)
    dollars = own.get("/forecasts", denomination="usd")["items"]
    assert {each["name"] for each in dollars} == {"demo-usd", "demo-stable"}
    largest = max(items, key=lambda each: each["tvl"])
    assert own.get("/forecasts", min_tvl=largest["tvl"])["items"] == [largest | {"rank": 1}]


def test_the_backtest_compares_three_strategies_within_a_denomination(own):
    free, costly = (
        own.get("/benchmarks/1/backtest", denomination="usd", cost_bps=cost) for cost in (0, 5)
    )
    assert free["pools"] == ["demo-stable", "demo-usd"]
    assert [each["name"] for each in free["strategies"]][1:] == ["trailing_apy", "equal_weights"]
    for without, paying in zip(free["strategies"], costly["strategies"], strict=True):
        lost = without["return_pct"] - paying["return_pct"]
        assert lost == pytest.approx(0.05 * paying["turnover"], rel=0.02)


def test_a_young_pool_borrows_from_a_benchmark_whose_pools_still_exist(own):
    own.upload("young", pool(days=14), simulated=True)
    own.upload("gone", pool(days=30), simulated=True)
    newer = own.benchmark(pools=["gone"])
    own.http.delete("/pools/gone").raise_for_status()
    assert own.get("/pools/young/forecast", model="pooled_xgboost")["benchmark"] == 1
    own.http.delete("/pools/young").raise_for_status()
    own.http.delete(f"/benchmarks/{newer['id']}").raise_for_status()


def test_real_pools_are_never_ranked_or_benchmarked_with_simulated_ones(own):
    own.upload("kept", FRAME[:200])
    ranking = own.get("/forecasts")
    assert ([each["name"] for each in ranking["items"]], ranking["unranked"]) == (["kept"], [])
    assert len(own.get("/forecasts", simulated=True)["items"]) == len(POOLS)
    assert own.http.delete("/benchmarks/1").status_code == 204
    assert not artifacts(own)
    benchmark = own.benchmark()
    assert (benchmark["pools"], benchmark["simulated"]) == (["kept"], False)


def test_forecasts_survive_a_restart_with_no_retraining(own):
    made, written = own.get(XGBOOST), artifacts(own)
    own.stop()
    own.start()
    assert own.get(XGBOOST) == made
    add_a_row(own)
    assert own.get(XGBOOST)["as_of"] > made["as_of"]
    assert artifacts(own) == written


@pytest.mark.parametrize(("model", "fault"), [("knn", "damaged"), ("svr", "missing")])
def test_a_bad_artifact_is_retrained_without_being_asked(own, model, fault):
    own.benchmark(pools=["kept"], models=[model])
    (folder,) = artifacts(own, model)
    weights = next(folder.glob("*.joblib"))
    sound = weights.read_bytes()
    if fault == "damaged":
        weights.write_bytes(sound[:-1] + b"?")
    else:
        shutil.rmtree(folder)
    path = f"/pools/kept/forecast?model={model}"
    reply = own.http.get(path)
    assert fault in refusal(reply, 503)
    assert reply.headers["retry-after"]
    until(lambda: own.http.get(path).is_success)
    assert weights.read_bytes() == sound


def test_superseded_artifacts_are_pruned_but_no_leaderboard(own):
    made = []
    for _ in range(4):
        add_a_row(own)
        made.append(own.benchmark(pools=["kept"], models=["arima"])["id"])
    assert len(artifacts(own, "arima")) == 2
    assert own.get("/pools/kept/forecast", model="arima")["benchmark"] == made[-1]
    assert own.get("/leaderboard", benchmark=made[0])["rows"]
    add_a_row(own)
    assert own.http.get(XGBOOST).is_success  # Older than all four, and still being served.
    assert own.get("/pools/kept/forecast", model="arima", benchmark=made[0])["forecast"]


def test_an_idempotency_key_starts_one_benchmark(own):
    def start(seed=0):
        body = {"pools": ["kept"], "models": ["no_change"], "seed": seed}
        return own.http.post("/benchmarks", json=body, headers={"Idempotency-Key": "once"})

    with ThreadPoolExecutor(4) as threads:
        assert len({each.json()["id"] for each in threads.map(start, [0] * 4)}) == 1
    assert "another body" in refusal(start(seed=1), 422)


def test_a_cancelled_benchmark_has_no_results(own):
    started = own.post("/benchmarks", {"pools": ["kept"], "models": ["knn"], "folds": 24})
    assert own.post(f"/benchmarks/{started['id']}/cancel")["status"] == "cancelled"
    assert "cancelled" in refusal(own.http.get(f"/leaderboard?benchmark={started['id']}"), 409)
    assert "ended" in refusal(own.http.post("/benchmarks/3/cancel"), 409)


def test_deleting_a_series_takes_its_artifacts_and_leaves_its_leaderboards(own):
    assert own.http.delete("/pools/kept").status_code == 204
    refusal(own.http.get(XGBOOST), 404)
    assert not artifacts(own)
    assert own.get("/leaderboard", benchmark=3, series="kept")["rows"]
    own.upload("kept", FRAME)
    assert "POST /benchmarks" in refusal(own.http.get(XGBOOST), 404)

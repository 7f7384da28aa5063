from tests.support.checks import refusal
from tests.support.server import pool


def test_a_cancelled_benchmark_has_no_results(server):
    server.upload("cancelled", pool(days=50))
    started = server.post("/benchmarks", {"pools": ["cancelled"], "models": ["knn"], "folds": 24})
    assert server.post(f"/benchmarks/{started['id']}/cancel")["status"] == "cancelled"
    assert "cancelled" in refusal(server.http.get(f"/leaderboard?benchmark={started['id']}"), 409)


def test_a_benchmark_that_has_ended_cannot_be_cancelled(server):
    server.upload("finished", pool(days=50))
    ended = server.benchmark(pools=["finished"], models=["no_change"])
    assert "ended" in refusal(server.http.post(f"/benchmarks/{ended['id']}/cancel"), 409)

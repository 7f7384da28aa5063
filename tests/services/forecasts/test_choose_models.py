"""An answer depends only on its question, and not on what else the server has done."""

import pytest

from tests.support.checks import refusal
from tests.support.server import pool


def test_benchmarks_of_other_pools_leave_a_pools_forecast_as_it_was(empty_server):
    def forecasts():
        # A new row's worth of version, so that no stored forecast is merely repeated.
        empty_server.upload(
            "bystander", pool(3, days=120)[:1].assign(tvl=next(tvls)), overwrite=True
        )
        return empty_server.get("/pools/bystander/forecast"), empty_server.http.get(of_global)

    for name, seed in (("usdc", 0), ("usdt", 1), ("bystander", 3)):
        empty_server.upload(name, pool(seed, days=120))
    empty_server.upload("flat", pool(days=60)[["time"]].assign(value=1.01))
    empty_server.upload("brief", pool(5, days=20))

    of_global, tvls = "/pools/bystander/forecast?model=pooled_xgboost", iter(range(1, 9))
    alone, _ = forecasts()
    empty_server.benchmark(pools=["flat"], models=["pooled_xgboost"])
    default, empty = forecasts()
    assert default == alone
    assert "has not been trained" in refusal(empty, 404)

    rich = empty_server.benchmark(pools=["usdc", "usdt"], models=["pooled_xgboost"])
    empty_server.benchmark(pools=["brief"], models=["pooled_xgboost"])
    default, borrowed = forecasts()
    assert (default, borrowed.json()["benchmark"]) == (alone, rich["id"])
    widths = [each["upper"] - each["lower"] for each in (alone, borrowed.json())]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_a_young_pool_borrows_from_a_benchmark_whose_pools_still_exist(empty_server):
    empty_server.upload("lasting", pool(1, days=90), simulated=True)
    older = empty_server.benchmark(pools=["lasting"], models=["pooled_xgboost"])
    empty_server.upload("young", pool(days=14), simulated=True)
    empty_server.upload("gone", pool(days=30), simulated=True)
    empty_server.benchmark(pools=["gone"], models=["pooled_xgboost"])
    empty_server.http.delete("/pools/gone").raise_for_status()
    assert (
        empty_server.get("/pools/young/forecast", model="pooled_xgboost")["benchmark"]
        == older["id"]
    )

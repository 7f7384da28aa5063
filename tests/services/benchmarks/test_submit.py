"""A request's options: its idempotency key, repeats and horizon."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from app.times import DAY, HOUR
from tests.support.checks import growth, predictions, refusal, rows_by_model
from tests.support.server import NEW_YEAR_2025, pool


def test_an_idempotency_key_starts_one_benchmark(server):
    def start(seed=0):
        body = {"pools": ["once"], "models": ["no_change"], "seed": seed}
        return server.http.post("/benchmarks", json=body, headers={"Idempotency-Key": "once"})

    server.upload("once", pool(days=50))
    with ThreadPoolExecutor(4) as threads:
        assert len({each.json()["id"] for each in threads.map(start, [0] * 4)}) == 1
    assert "another body" in refusal(start(seed=1), 422)


def test_repeats_report_the_spread_over_seeds(server):
    server.upload("repeated", pool(5, days=60))
    request = {"pools": ["repeated"], "models": ["xgboost"]}
    first, second, both = (
        rows_by_model(server, server.benchmark(**request, **more))["xgboost"]
        for more in ({"seed": 0}, {"seed": 1}, {"repeats": 2})
    )
    assert both["mae"] == pytest.approx((first["mae"] + second["mae"]) / 2)
    assert both["mae_seed_sd"] == pytest.approx(np.std([first["mae"], second["mae"]], ddof=1))


@pytest.mark.parametrize("hours", [6, 168])
def test_other_horizons_work_throughout(server, hours):
    name = f"horizon-{hours}"
    server.upload(name, pool(6, days=120))
    benchmark = server.benchmark(pools=[name], horizon_hours=hours)
    assert benchmark["status"] == "succeeded"
    tested = predictions(server, benchmark, model="auto")
    assert 0.5 < growth(tested).median() / growth(tested, "actual").median() < 2
    made = server.get(f"/pools/{name}/forecast", horizon_hours=hours)
    assert pd.Timestamp(made["target_time"]).value // 1000 == NEW_YEAR_2025 + hours * HOUR
    assert 0.3 < made["apy_pct"] / server.get(f"/pools/{name}")["trailing_7d_apy_pct"] < 3


def test_a_horizon_below_the_spacing_is_refused_with_the_reason(server):
    server.upload("daily", pool(7, days=90, step=DAY))
    benchmark = server.benchmark(pools=["daily"], models=["knn"], horizon_hours=6)
    assert benchmark["status"] == "failed"
    assert "longer horizon" in benchmark["failures"][0]["reason"]

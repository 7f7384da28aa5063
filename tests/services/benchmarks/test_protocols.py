"""The papers' protocols, with their tuning and ensembles."""

import numpy as np
import pandas as pd
import pytest

from app.forecasting.protocols.crypto_paper import CRYPTO_PAPER
from app.times import DAY
from tests.support.checks import predictions, refusal, rows_by_model
from tests.support.server import NEW_YEAR_2025, pool


def coin(seed, days=500):
    steps = np.random.default_rng(seed).normal(0, 0.02, days)
    times = NEW_YEAR_2025 - DAY * np.arange(days, 0, -1)
    return pd.DataFrame({"time": times, "value": 100 * np.exp(np.cumsum(steps))})


@pytest.fixture(scope="module")
def crypto(server):
    server.upload("walk", coin(0), "coin")
    benchmark = server.benchmark(
        coins=["walk"], models=["knn", "svr", "arima"], protocol="crypto-paper", tune=3
    )
    assert benchmark["status"] == "succeeded", benchmark["failures"]
    return benchmark


def monthly_rmse(frame, forecast):
    """The crypto paper's score, from prices: scaled by the training range, month by month."""
    history = coin(0)
    before = history["value"][history["time"] < NEW_YEAR_2025 - 366 * DAY]
    squared = ((forecast - frame["actual"]) / (before.max() - before.min())) ** 2
    return np.sqrt(squared.groupby(frame["target_time"].str[:7]).mean()).mean()


def test_the_crypto_protocol_scores_twelve_calendar_months(server, crypto):
    frame = predictions(server, crypto, model="knn")
    assert frame["target_time"].str[:7].unique().tolist() == [f"2024-{m:02}" for m in range(1, 13)]
    row = rows_by_model(server, crypto)["knn"]
    assert row["rmse"] == pytest.approx(monthly_rmse(frame, frame["forecast"]))
    test = crypto["stationarity"]["walk"]
    assert test["p_value_after"] < 0.01 < test["p_value_before"]


def test_tuned_settings_come_from_the_grid_and_are_shown(server, crypto):
    settings = rows_by_model(server, crypto, series="walk")["knn"]["settings"]
    for name, values in CRYPTO_PAPER.grids["knn"].items():
        assert settings[name] in values
    untuned = 12 * len(crypto["models"]) + 1
    assert crypto["progress"]["total"] == untuned + 3 * 3


def test_ensembles_equal_a_brute_force_calculation(server, crypto):
    reply = server.get(f"/benchmarks/{crypto['id']}/ensembles")
    frames = {each: predictions(server, crypto, model=each) for each in ("knn", "svr", "arima")}
    assert (reply["count"], len(reply["rows"])) == (4, 7)
    assert "flatters" in reply["caution"]
    errors = {}
    for row in reply["rows"]:
        mean = sum(frames[each]["forecast"] for each in row["models"]) / row["size"]
        errors[frozenset(row["models"])] = monthly_rmse(frames["knn"], mean)
    assert [row["rmse"] for row in reply["rows"]] == pytest.approx(sorted(errors.values()))
    for each in reply["contributions"]:
        for key, inside in (("rmse_with", True), ("rmse_without", False)):
            sets = [s for s in errors if len(s) > 1 and (each["model"] in s) == inside]
            assert each[key] == pytest.approx(np.mean([errors[s] for s in sets]))


def test_a_coin_is_served_a_return_from_a_model_fitted_on_demand(server, crypto):
    unnamed = server.http.get("/coins/walk/forecast?model=knn")
    assert f"benchmark {crypto['id']}" in refusal(unnamed, 404)
    made = server.get("/coins/walk/forecast", model="knn,svr", benchmark=crypto["id"])
    assert (made["apy_pct"], made["expected_apy_pct"]) == (None, None)
    assert made["return_pct"] == pytest.approx(100 * (made["forecast"] / made["last"] - 1))
    assert made["lower"] < made["forecast"] < made["upper"]
    assert server.get("/coins/walk/track-record")["items"] == []


def test_no_change_and_knn_match_the_recomputed_crypto_paper(server, data):
    names = {f"paper-{file.stem}": file for file in data.glob("coins/*.csv")}
    for name, file in names.items():
        server.upload(name, file.read_bytes(), "coin")
    benchmark = server.benchmark(coins=[*names], models=["knn"], protocol="crypto-paper")
    rows = rows_by_model(server, benchmark)
    assert rows["no_change"]["rmse"] == pytest.approx(0.02327, abs=5e-6)
    assert 0.0232 <= rows["knn"]["rmse"] <= 0.0236


def test_white_noise_gives_the_curve_papers_headline_result(server):
    noise = np.random.default_rng(0).normal(1, 0.02, 1460)
    server.upload("noise", pool(days=365)[["time"]].assign(value=noise), simulated=True)
    benchmark = server.benchmark(pools=["noise"], models=["xgboost"], protocol="curve-paper")
    row = rows_by_model(server, benchmark)["xgboost"]
    assert 0.66 < row["directional_accuracy"] < 0.8
    assert 1.5 < row["mae"] < 2
    assert row["train_mae"] < row["mae"]

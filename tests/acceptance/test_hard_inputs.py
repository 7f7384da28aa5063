"""Series that have broken other forecasting tools, from upload to forecast."""

import numpy as np
import pandas as pd
import pytest

from app.times import DAY, HOUR, iso
from tests.support.checks import growth, predictions, refusal, rows_by_model
from tests.support.server import NEW_YEAR_2025, pool

MODELS = ["auto", "random_forest", "knn", "arima"]
STEPS = np.arange(240)
TIMES = NEW_YEAR_2025 + 6 * HOUR * STEPS
WEEKEND = np.isin((TIMES // DAY + 3) % 7, (5, 6))
AWAY = np.append(TIMES, TIMES[-1] + 100 * DAY)
HOURS = np.array([hour for hour in range(20 * 24) if hour % 5 != 2])
NORMAL = {f"hard-normal-{seed}": pool(seed, days=60) for seed in (1, 2)}


def series(values, times=TIMES):
    return pd.DataFrame({"time": times, "value": values})


HARD = {
    "hard-holes": series(np.exp(1e-6 * HOURS), NEW_YEAR_2025 + HOUR * HOURS),
    "hard-minutes": pool(3, 14, HOUR // 12, NEW_YEAR_2025 + 17 * HOUR + 34 * HOUR // 60),
    "hard-dead": series(1.0123),
    "hard-jump": series(np.where(STEPS < 238, 1.0, 1.01)),
    "hard-leap": series(np.exp(2.5e-5 * STEPS + 0.02 * (STEPS >= 238))),
    "hard-away": series(np.exp(2.5e-5 * (AWAY - TIMES[0]) / (6 * HOUR)), AWAY),
    "hard-slow": series(1.039838639 + 1e-7 * STEPS),
    "hard-tiny": series(np.exp(np.cumsum(np.where(WEEKEND, 1e-9, 4e-9)))),
    "hard-lumpy": series(np.exp(3e-4 * (STEPS // 12))),
    "hard-short": pool(4, days=9),
}


def run(server, pools, models=MODELS, **request):
    for name, frame in pools.items():
        server.upload(name, frame, overwrite=True)
    return server.benchmark(pools=[*pools], models=models, **request)


@pytest.fixture(scope="module")
def benchmark(server):
    return run(server, HARD)


def forecasts(server, benchmark, name):
    path = f"/pools/{name}/forecast"
    return {model: server.get(path, model=model) for model in benchmark["models"]}


def test_only_the_short_series_is_skipped_and_it_is_told_why(server, benchmark):
    assert benchmark["status"] == "partial"
    assert {each["series"] for each in benchmark["failures"]} == {"hard-short"}
    assert all("at least 30 observations" in each["reason"] for each in benchmark["failures"])
    assert {row["series_count"] for row in rows_by_model(server, benchmark).values()} == {
        len(HARD) - 1
    }
    reply = server.http.get(f"/leaderboard?benchmark={benchmark['id']}&series=hard-short")
    assert "too little history" in refusal(reply, 404)


def test_a_young_pool_is_served_untested(server, benchmark):
    made = server.get("/pools/hard-short/forecast")
    assert made["borrowed"]
    assert server.get("/pools/hard-short/forecast", model="trailing_1d")["borrowed"]
    assert "model auto" in refusal(server.http.get("/pools/hard-short/forecast?model=knn"), 404)
    assert (made["components"], made["benchmark"], made["skill"]) == ({"smoothing": 1}, None, None)
    assert made["lower"] <= made["forecast"] <= made["upper"]


def test_every_interval_is_finite_and_holds_its_forecast(server, benchmark):
    frame = predictions(server, benchmark)
    assert np.isfinite(frame[["lower", "upper"]]).all(axis=None)
    assert ((frame["lower"] <= frame["forecast"]) & (frame["forecast"] <= frame["upper"])).all()


def test_lags_mean_hours_when_rows_are_missing(server, benchmark):
    frame = predictions(server, benchmark, series="hard-holes")
    learnt = frame[frame["model"] != "no_change"]
    assert growth(learnt).to_numpy() == pytest.approx(24e-6, rel=1e-3)


def test_five_minute_data_has_one_origin_an_hour(server, benchmark):
    origins = predictions(server, benchmark, series="hard-minutes", model="auto")["origin"]
    assert set(pd.to_datetime(origins).diff().dropna()) == {pd.Timedelta(hours=1)}
    assert server.get("/pools/hard-minutes/forecast")["as_of"] == "2025-01-01T17:34:00Z"


def test_a_dead_pool_is_forecast_flat(server, benchmark):
    for made in forecasts(server, benchmark, "hard-dead").values():
        assert (made["forecast"], made["apy_pct"], made["expected_apy_pct"]) == (1.0123, 0, 0)


def test_one_jump_is_not_extrapolated(server, benchmark):
    made = forecasts(server, benchmark, "hard-jump")
    for model in (*MODELS, "xgboost"):
        assert abs(made[model]["return_pct"]) < 0.01, model
    assert made["auto"]["expected_apy_pct"] < 1


@pytest.mark.parametrize("name", ["hard-leap", "hard-away"])
def test_a_steady_yield_outlasts_one_jump_or_a_long_gap(server, benchmark, name):
    made = server.get(f"/pools/{name}/forecast")
    assert made["apy_pct"] == pytest.approx(3.72, rel=0.1)
    assert made["expected_apy_pct"] == pytest.approx(3.72, rel=0.1)


def test_a_coins_interval_stays_wide_after_a_gap(server):
    walk = np.exp(np.random.default_rng(0).normal(0, 0.03, 300).cumsum())
    frame = series(walk, NEW_YEAR_2025 + DAY * np.arange(300))
    server.upload("hard-coin", frame, "coin")
    server.benchmark(coins=["hard-coin"], models=["no_change"])
    before = server.get("/coins/hard-coin/forecast", model="no_change")
    server.upload("hard-coin", series([1.3 * walk[-1]], [NEW_YEAR_2025 + 400 * DAY]), "coin")
    after = server.get("/coins/hard-coin/forecast", model="no_change")
    assert after["upper"] / after["last"] - 1 > 0.5 * (before["upper"] / before["last"] - 1)


def test_growth_of_a_ten_millionth_survives(server, benchmark):
    made = forecasts(server, benchmark, "hard-slow")
    for model in (*MODELS, "xgboost"):
        assert made[model]["forecast"] - made[model]["last"] == pytest.approx(4e-7, rel=0.01)


def test_trees_split_on_tiny_targets(server, benchmark):
    rows = rows_by_model(server, benchmark, series="hard-tiny")
    assert min(rows["xgboost"]["skill"], rows["random_forest"]["skill"]) > 0.3


def test_yield_on_every_third_day_is_expected_at_its_average(server, benchmark):
    expected = server.get("/pools/hard-lumpy/forecast")["expected_apy_pct"]
    assert expected == pytest.approx(100 * np.expm1(1e-4 * 365), rel=0.15)


def test_dead_and_short_pools_change_no_other_pools_scores(server):
    others = {f"{name}-too": HARD[name] for name in ("hard-dead", "hard-short")}
    alone, among = (run(server, NORMAL | extra, ["auto"]) for extra in ({}, others))
    for name in NORMAL:
        pd.testing.assert_frame_equal(
            predictions(server, alone, series=name), predictions(server, among, series=name)
        )


def test_rewriting_the_future_moves_no_earlier_prediction_or_interval(server):
    # They end on different days, so one pool's training period is another's test period.
    pools = {f"hard-past-{n}": pool(n, 70, end=NEW_YEAR_2025 + 4 * n * DAY) for n in range(3)}
    instant = NEW_YEAR_2025 - 3 * DAY
    noise = np.random.default_rng(0).uniform(1, 1.01, 280)
    rewritten = {
        name: frame.assign(
            **{
                column: frame[column].where(frame["time"] <= instant, frame[column] * noise)
                for column in frame.columns[1:]
            }
        )
        for name, frame in pools.items()
    }
    before, after = (
        predictions(server, run(server, each, ["auto"], folds=2)) for each in (pools, rewritten)
    )
    early, columns = before["origin"] <= iso(instant), ["forecast", "lower", "upper"]
    assert before[early]["series"].nunique() == 3
    pd.testing.assert_frame_equal(before[early][columns], after[early][columns], check_exact=True)
    assert (before[~early]["forecast"] != after[~early]["forecast"]).all()


def test_a_series_whose_spacing_changes_is_tested_to_its_end(server):
    times = (
        NEW_YEAR_2025 - 400 * DAY + HOUR * np.append(np.arange(1000), 999 + 25 * np.arange(1, 300))
    )
    steps = (
        np.diff(times, prepend=times[0]) / DAY * np.random.default_rng(0).lognormal(-10, 0.3, 1299)
    )
    server.upload("hard-thinning", pd.DataFrame({"time": times, "value": np.exp(steps.cumsum())}))
    frame = predictions(
        server, server.benchmark(pools=["hard-thinning"], models=["smoothing"]), model="smoothing"
    )
    assert pd.Timestamp(frame["origin"].iloc[-1]).value // 1000 == times[-2]
    assert len(frame) > 200

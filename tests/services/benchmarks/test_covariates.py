"""Covariates from the upload to the forecast."""

import pandas as pd
import pytest

from tests.support.checks import refusal
from tests.support.drivers import as_csv, planted
from tests.support.server import until

TABLE = planted()
POOL = TABLE.drop(columns="eth")
COIN = TABLE[["date", "eth"]].rename(columns={"eth": "close"})
NAME = "Gas Price"


def benchmark(server, pool, *covariates):
    ended = server.benchmark(pools=[pool], models=["xgboost"], covariates=covariates)
    assert ended["status"] == "succeeded", ended
    return ended["id"]


def predictions(server, benchmark_id):
    return server.get(f"/benchmarks/{benchmark_id}/predictions", model="xgboost")["items"]


def error(server, benchmark_id):
    return sum(abs(each["forecast"] - each["actual"]) for each in predictions(server, benchmark_id))


@pytest.fixture(scope="module")
def runs(server):
    """The ids of benchmarks of one pool: plain, with a column, and with a coin."""
    server.upload("driven", as_csv(POOL.assign(**{NAME: -TABLE["eth"]})), covariates=NAME)
    server.upload("ether", as_csv(COIN), "coin")
    return [benchmark(server, "driven", *each) for each in ((), ["gas price"], ["ether"])]


def test_a_planted_driver_cuts_the_error_as_a_column_or_a_series(server, runs):
    plain, *others = (error(server, each) for each in runs)
    assert max(others) < 0.4 * plain
    listed = [server.get(f"/benchmarks/{each}")["covariates"] for each in runs]
    assert listed == [[], [NAME], ["coin:ether"]]


def test_rewriting_later_rows_moves_no_earlier_prediction(server, runs):
    rewritten = COIN.assign(close=COIN["close"].where(COIN.index < 200, 5.0))
    server.upload("rewritten", as_csv(rewritten), "coin")
    after = predictions(server, benchmark(server, "driven", "rewritten"))
    moved = [
        a["origin"] for a, b in zip(after, predictions(server, runs[2]), strict=True) if a != b
    ]
    assert moved[0][:10] == f"{COIN['date'][200]:%F}"


def test_a_candle_tells_nothing_of_its_own_day(server, runs):
    server.upload("candles", as_csv(COIN.assign(open=1.0)), "coin")
    assert error(server, benchmark(server, "driven", "candles")) > 0.8 * error(server, runs[0])


def test_a_covariate_from_other_years_fails_the_benchmark(server, runs):
    server.upload(
        "long-ago", as_csv(COIN.assign(date=COIN["date"] - pd.Timedelta(days=900))), "coin"
    )
    ended = server.benchmark(pools=["driven"], models=["xgboost"], covariates=["long-ago"])
    assert ended["status"] == "failed" and "dates overlap" in ended["failures"][0]["reason"]


def test_the_plain_question_keeps_its_answer_and_its_own_track_record(server, runs):
    plain = server.get("/pools/driven/forecast", model="xgboost")
    named = server.get("/pools/driven/forecast", model="xgboost", benchmark=runs[1])
    assert (plain["benchmark"], plain["covariates"], named["covariates"]) == (runs[0], [], [NAME])
    assert f"most is the covariate {NAME}." in named["explanation"]
    scores = server.get("/pools/driven/track-record", model="xgboost")["rows"]
    assert [(each["covariates"], each["unscored"]) for each in scores] == [([], 1), ([NAME], 1)]


def test_a_forecast_follows_its_covariates_rows(server):
    def forecast():
        return server.get("/pools/served/forecast", model="xgboost")

    server.upload("served", as_csv(POOL))
    server.upload("live", as_csv(COIN[:-1]), "coin")
    trained = benchmark(server, "served", "live")
    first = forecast()
    assert (first["benchmark"], first["blank_covariates"]) == (trained, [])

    server.upload("live", as_csv(COIN[-1:].assign(close=1.05 * COIN["close"].iloc[-2])), "coin")
    risen = forecast()
    assert risen["forecast"] > first["forecast"]
    assert risen["apy_lower_pct"] <= risen["expected_apy_pct"] <= risen["apy_upper_pct"]
    server.http.delete("/coins/live/observations", params={"start": f"{COIN['date'][210]:%F}"})
    assert "It was made without coin:live" in forecast()["explanation"]
    server.http.delete("/coins/live")
    gone = server.http.get("/pools/served/forecast?model=xgboost")
    assert "The covariate coin:live was deleted" in refusal(gone, 404)


def test_later_uploads_and_downloads_keep_the_covariates(server):
    table = POOL.assign(**{"dai_balance": -1.5, "value": 2.0, "-x": 3.0})
    server.upload("kept", as_csv(table[:100]), covariates="dai_balance,value,-x")
    long = server.http.post("/pools/observations", content=as_csv(table[100:].assign(pool="Kept")))
    assert long.json()["read"]["covariates"] == ["dai_balance", "value", "-x"]
    assert server.get("/pools/kept")["columns"] == ["dai_balance", "covariate(value)", "-x"]
    download = server.http.get("/pools/kept/observations?format=csv").content
    again = server.upload("kept", download)
    assert (again["unchanged"], again["read"]["ignored_columns"]) == (len(table), [])


def test_a_name_must_mean_exactly_one_real_thing(server, runs):
    def refused(*covariates, **request):
        body = {"pools": ["driven"], "covariates": covariates, **request}
        return refusal(server.http.post("/benchmarks", json=body), 422)

    server.upload(NAME, as_csv(COIN), "coin")
    server.upload("made-up", as_csv(COIN), "coin", simulated=True)
    assert f"Write column:{NAME} or coin:gas price" in refused(NAME)
    assert "never take simulated" in refused("made-up")
    assert "'pool:ether' is no stored series" in refused("pool:ether")
    assert "reads only past prices" in refused("ether", protocol="crypto-paper")


def test_a_series_that_is_itself_the_covariate_still_runs(server):
    ended = server.benchmark(coins=["btc"], models=["xgboost"], covariates=["btc"])
    assert (ended["status"], server.get("/coins/btc")["candles"]) == ("succeeded", True)


def test_a_benchmark_waits_for_a_covariates_sync_and_fails_if_it_brings_nothing(server, runs):
    server.binance.outage = "hang"
    try:
        server.post("/coins/ltc/sync")
        queued = server.post("/benchmarks", {"pools": ["driven"], "covariates": ["ltc"]})
        server.post("/coins/ltc/sync/cancel")
    finally:
        server.binance.released.set()
        server.binance.released.clear()
        server.binance.reset()
    assert queued["waiting_for_sync"]
    assert (
        "coin:ltc was deleted, or has no rows"
        in server.ended(queued["id"])["failures"][0]["reason"]
    )


def test_a_sync_leaves_a_covariate_alone(server):
    def synced():
        server.post("/pools/synced/sync", {"address": address})
        until(lambda: server.get("/pools/synced/sync")["status"] == "succeeded")
        return pd.DataFrame(server.get("/pools/synced/observations")["items"])

    address = server.curve.add("0x" + "c0" * 20).address
    rows = synced()[["timestamp", "value"]]
    server.upload("synced", as_csv(rows.assign(gas=-7)), covariates="gas")
    assert synced()["gas"][: len(rows)].tolist() == [-7] * len(rows)


def test_the_expected_value_follows_the_driver_and_a_wild_value_does_not(server, runs):
    rows = pd.DataFrame(predictions(server, runs[2]))
    off = rows[["forecast", "expected"]].sub(rows["actual"], axis=0).abs().mean()
    assert off["expected"] < 1.2 * off["forecast"]

    wild = COIN.assign(close=COIN["close"].where(COIN.index < len(COIN) - 1, 1e9))
    server.upload("wild", as_csv(wild), "coin")
    made = server.get(
        "/pools/driven/forecast", benchmark=benchmark(server, "driven", "wild"), model="xgboost"
    )
    usual = (TABLE["virtual_price"].pct_change() * 100).abs().max()
    assert abs(made["return_pct"]) < 3 * usual

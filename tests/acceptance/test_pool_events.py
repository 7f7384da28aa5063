"""Pools that go wrong, from upload to ranking, on a server that holds nothing else."""

import numpy as np
import pytest

from app.times import DAY, HOUR, iso, now
from tests.support.checks import predictions, refusal, rows_by_model
from tests.support.server import NEW_YEAR_2025, Server, pool

CLEAN = pool(1, days=90, end=NEW_YEAR_2025 + 400 * DAY)[["time", "value"]]
APYS = ("apy_pct", "apy_lower_pct", "apy_upper_pct", "expected_apy_pct", "trailing_apy_pct")


def troubles(reply):
    """The data is old, so every pool is stale too."""
    assert reply["flags"][-1] == "stale"
    return reply["flags"][:-1]


def scaled(factor, start, end=None):
    values = CLEAN["value"].to_numpy().copy()
    values[start:end] *= factor
    return CLEAN.assign(value=values)


POOLS = {
    "clean": CLEAN,
    "lost": scaled(0.7, -1),
    "lost-before": scaled(0.7, -40),
    "donated": scaled(1.01, -1),
    "donated-before": scaled(1.01, -4),
    "tick": scaled(1.5, -13, -12),
    "emptied": scaled(50.0 ** (1 + np.arange(20) // 4), -20),
    "noise": scaled(np.random.default_rng(0).normal(1, 0.02, len(CLEAN)), 0),
    "ended": pool(2, days=90),
}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("events")) as server:
        for name, frame in POOLS.items():
            server.upload(name, frame, denomination="USD")
        yield server


@pytest.fixture(scope="module")
def benchmark(own):
    ended = own.benchmark(pools=[*POOLS])
    assert ended["status"] == "succeeded", ended["failures"]
    return ended


@pytest.fixture(scope="module", params=["untested", "tested"])
def made(request, own):
    """Each pool's default forecast, before any benchmark and after one."""
    if request.param == "tested":
        request.getfixturevalue("benchmark")
    return {name: own.get(f"/pools/{name}/forecast") for name in POOLS}


def test_each_forecast_has_its_flags(made):
    assert {name: troubles(each) for name, each in made.items()} == {
        "clean": [],
        "lost": ["loss"],
        "lost-before": ["loss"],
        "donated": ["jump"],
        "donated-before": ["jump"],
        "tick": [],
        "emptied": ["jump", "erratic"],
        "noise": ["erratic"],
        "ended": [],
    }


@pytest.mark.parametrize("name", ["lost", "lost-before", "donated", "donated-before", "tick"])
def test_a_fault_leaves_the_clean_pools_rates_and_interval(made, name):
    clean = made["clean"]
    width = clean["apy_upper_pct"] - clean["apy_lower_pct"]
    for key in APYS:
        assert made[name][key] == pytest.approx(clean[key], abs=0.15 * width), key
    assert made[name]["last"] == POOLS[name]["value"].iloc[-1]


def test_an_erratic_pool_has_no_apy(made):
    assert {made[name][key] for name in ("emptied", "noise") for key in APYS} == {None}
    assert made["emptied"]["return_pct"] < 0.1
    assert made["noise"]["upper"] / made["noise"]["lower"] > 1.04


def test_the_ranking_leaves_out_the_lost_the_erratic_and_the_ended(own, made):
    ranking = own.get("/forecasts")
    ranked = {each["name"]: troubles(each) for each in ranking["items"]}
    assert ranked == {"clean": [], "tick": [], "donated": ["jump"], "donated-before": ["jump"]}
    reasons = {each["name"]: each["reason"] for each in ranking["unranked"]}
    assert "fell 30.00%" in reasons["lost"] and "loss" in reasons["lost-before"]
    assert "erratic" in reasons["noise"] and "erratic" in reasons["emptied"]
    assert "ends on 2025-01-01" in reasons["ended"]


def test_events_are_listed_from_when_they_could_be_known(own):
    def listed(name):
        items = own.get(f"/pools/{name}/events")["items"]
        return [(each["kind"], each["start"], each["end"]) for each in items]

    times = CLEAN["time"].map(iso).tolist()
    stale = ("stale", iso(CLEAN["time"].iloc[-1] + DAY), None)
    assert listed("clean") == [stale]
    assert listed("lost-before") == [("loss", times[-40], None), stale]
    assert listed("tick") == [("bad_reading", times[-12], times[-12]), stale]


def test_the_chart_shows_the_real_price_and_only_yield_as_apy(own):
    chart, clean = (own.get(f"/pools/{name}/history") for name in ("donated-before", "clean"))
    assert chart["price"]["values"][-1] == POOLS["donated-before"]["value"].iloc[-1]
    assert max(chart["daily"]["values"]) == pytest.approx(max(clean["daily"]["values"]))


def test_a_fault_moves_no_skill_and_the_predictions_keep_the_real_prices(own, benchmark):
    clean = rows_by_model(own, benchmark, series="clean")
    for name in ("tick", "lost-before"):
        rows = rows_by_model(own, benchmark, series=name)
        # On 60 test rows, leaving out two moves any score a little, and the trees' the most.
        for model, within in (("smoothing", 0.03), ("auto", 0.05)):
            assert rows[model]["skill"] == pytest.approx(clean[model]["skill"], abs=within)
    lost, tick = (predictions(own, benchmark, series=n, model="auto") for n in ("lost", "tick"))
    assert lost["actual"].iloc[-1] == pytest.approx(POOLS["lost"]["value"].iloc[-1])
    assert lost["one_off_pct"].round().tolist() == [0] * (len(lost) - 1) + [-30]
    assert (tick["actual"].max() < 1.001 * CLEAN["value"].max(), sum(~tick["scored"])) == (True, 2)


def test_a_benchmark_says_which_series_are_erratic_and_counts_no_skill_on_them(own, benchmark):
    assert benchmark["flags"]["noise"] == ["erratic"]
    board = own.get("/leaderboard", benchmark=benchmark["id"])
    assert "emptied, noise" in board["caution"]
    assert {row["series_count"] for row in board["rows"]} == {len(POOLS) - 2}
    assert rows_by_model(own, benchmark, series="noise")["auto"]["verdict"] == "erratic data"


def test_the_backtest_bears_a_loss_once_and_holds_no_noise(own, benchmark):
    path = f"/benchmarks/{benchmark['id']}/backtest"
    found = own.get(path, pools="clean,lost-before,noise,ended", cost_bps=0)
    assert found["pools"] == ["clean", "lost-before"]
    reasons = {each["name"]: each["reason"] for each in found["left_out"]}
    assert "erratic" in reasons["noise"] and "overlap" in reasons["ended"]
    assert found["strategies"][2]["return_pct"] == pytest.approx(-15, abs=1.5)
    assert max(each["return_pct"] for each in own.get(path)["strategies"]) < 1
    assert "erratic" in refusal(own.http.get(f"{path}?pools=clean,noise"), 422)


def test_a_filter_lists_the_pools_whose_value_it_lacks(own):
    own.upload("mystery", CLEAN)
    own.upload("frxeth-weth", CLEAN)

    def outcome(**query):
        ranking = own.get("/forecasts", **query)
        reasons = {each["name"]: each["reason"] for each in ranking["unranked"]}
        return [each["name"] for each in ranking["items"]], reasons

    ranked, reasons = outcome(denomination="ETH")
    assert (ranked, [*reasons]) == (["frxeth-weth"], ["mystery"])
    assert "PATCH" in reasons["mystery"]
    assert "TVL is not known" in outcome(min_tvl=1)[1]["clean"]
    reply = own.http.patch("/pools/mystery", json={"denomination": "eth"})
    assert reply.json()["denomination"] == "ETH"
    assert outcome(denomination="ETH") == (["frxeth-weth", "mystery"], {})
    refusal(own.http.patch("/pools/mystery", json={"denomination": "<b>"}), 422)


@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_denomination_survives_a_download_and_an_upload(own, format):
    download = own.http.get("/pools/ended/observations", params={"format": format})
    own.upload(f"copy-{format}", download.content)
    assert own.get(f"/pools/copy-{format}")["denomination"] == "USD"


def test_a_forecast_is_scored_only_if_it_was_made_in_time_from_a_sound_price(own):
    def record_after(name, frame, rows):
        own.upload(name, frame[:rows], overwrite=True)
        own.get(f"/pools/{name}/forecast")
        own.upload(name, frame, overwrite=True)
        record = own.get(f"/pools/{name}/track-record")
        return record["rows"][0], record["items"][0]

    ahead = CLEAN.assign(time=CLEAN["time"] - CLEAN["time"].max() + now() + 17 * HOUR)
    row, item = record_after("in-time", ahead, -4)
    assert (row["scored"], item["unscored"]) == (1, None)
    assert row["mae"] == pytest.approx(1e4 * abs(np.log(item["forecast"] / item["actual"])))
    metrics = own.http.get("/metrics").text
    assert 'curvecast_live_error_bps{horizon_hours="24",model="auto"}' in metrics

    row, item = record_after("replayed", CLEAN, -8)
    assert (row["scored"], row["unscored"], row["skill"], item["unscored"]) == (0, 1, None, "late")

    ticked = ahead.assign(value=scaled(1.5, -5, -4)["value"])
    assert record_after("ticked", ticked, -4)[1]["unscored"] == "bad_reading"
    own.upload("ticked", ahead, overwrite=True)
    (item,) = own.get("/pools/ticked/track-record")["items"]
    assert item["unscored"] == "corrected"
    assert item["actual"] == pytest.approx(CLEAN["value"].iloc[-1], rel=1e-12)


def test_an_interval_too_wide_for_a_number_has_no_upper_bound(own):
    ended = own.benchmark(pools=["emptied"], models=["no_change"], protocol="curve-paper")
    query = {"benchmark": ended["id"], "model": "no_change", "level": 0.99}
    made = own.get("/pools/emptied/forecast", **query)
    assert (made["upper"], made["apy_upper_pct"], made["apy_pct"]) == (None, None, 0)
    assert predictions(own, ended, level=0.99)["lower"].notna().all()

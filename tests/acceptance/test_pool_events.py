"""Pools that go wrong, from upload to ranking."""

from types import SimpleNamespace

import pytest

from app.times import DAY, iso
from tests.support.checks import predictions, refusal, rows_by_model
from tests.support.faulty_pools import CLEAN, POOLS

APYS = ("apy_pct", "apy_lower_pct", "apy_upper_pct", "expected_apy_pct", "trailing_apy_pct")


def troubles(reply):
    """The data is old, so every pool is stale too."""
    assert reply["flags"][-1] == "stale"
    return reply["flags"][:-1]


def served(server):
    """Each pool's default forecast, and the ranking."""
    forecasts = {name: server.get(f"/pools/{name}/forecast") for name in POOLS}
    return SimpleNamespace(forecasts=forecasts, ranking=server.get("/forecasts"))


@pytest.fixture(scope="module", autouse=True)
def untested(server):
    """Stores the pools, and gives what is served before any benchmark."""
    for name, frame in POOLS.items():
        server.upload(name, frame, denomination="USD")
    return served(server)


@pytest.fixture(scope="module")
def benchmark(server, untested):
    ended = server.benchmark(pools=[*POOLS])
    assert ended["status"] == "succeeded", ended["failures"]
    return ended


@pytest.fixture(scope="module")
def tested(server, benchmark):
    return served(server)


@pytest.fixture(params=["untested", "tested"])
def replies(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def made(replies):
    return replies.forecasts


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


def test_the_ranking_leaves_out_the_lost_the_erratic_and_the_ended(replies):
    ranking = replies.ranking
    ranked = {each["name"]: troubles(each) for each in ranking["items"]}
    assert ranked == {"clean": [], "tick": [], "donated": ["jump"], "donated-before": ["jump"]}
    reasons = {each["name"]: each["reason"] for each in ranking["unranked"]}
    assert "fell 30.00%" in reasons["lost"] and "loss" in reasons["lost-before"]
    assert "erratic" in reasons["noise"] and "erratic" in reasons["emptied"]
    assert "ends on 2025-01-01" in reasons["ended"]


def test_events_are_listed_from_when_they_could_be_known(server):
    def listed(name):
        items = server.get(f"/pools/{name}/events")["items"]
        return [(each["kind"], each["start"], each["end"]) for each in items]

    times = CLEAN["time"].map(iso).tolist()
    stale = ("stale", iso(CLEAN["time"].iloc[-1] + DAY), None)
    assert listed("clean") == [stale]
    assert listed("lost-before") == [("loss", times[-40], None), stale]
    assert listed("tick") == [("bad_reading", times[-12], times[-12]), stale]


def test_the_chart_shows_the_real_price_and_only_yield_as_apy(server):
    chart, clean = (server.get(f"/pools/{name}/history") for name in ("donated-before", "clean"))
    assert chart["price"]["values"][-1] == POOLS["donated-before"]["value"].iloc[-1]
    assert max(chart["daily"]["values"]) == pytest.approx(max(clean["daily"]["values"]))


def test_a_fault_moves_no_skill_and_the_predictions_keep_the_real_prices(server, benchmark):
    clean = rows_by_model(server, benchmark, series="clean")
    for name in ("tick", "lost-before"):
        rows = rows_by_model(server, benchmark, series=name)
        # On 60 test rows, leaving out two moves any score a little, and the trees' the most.
        for model, within in (("smoothing", 0.03), ("auto", 0.05)):
            assert rows[model]["skill"] == pytest.approx(clean[model]["skill"], abs=within)
    lost, tick = (predictions(server, benchmark, series=n, model="auto") for n in ("lost", "tick"))
    assert lost["actual"].iloc[-1] == pytest.approx(POOLS["lost"]["value"].iloc[-1])
    assert lost["one_off_pct"].round().tolist() == [0] * (len(lost) - 1) + [-30]
    assert (tick["actual"].max() < 1.001 * CLEAN["value"].max(), sum(~tick["scored"])) == (True, 2)


def test_a_benchmark_says_which_series_are_erratic_and_counts_no_skill_on_them(server, benchmark):
    assert benchmark["flags"]["noise"] == ["erratic"]
    board = server.get("/leaderboard", benchmark=benchmark["id"])
    assert "emptied, noise" in board["caution"]
    assert {row["series_count"] for row in board["rows"]} == {len(POOLS) - 2}
    assert rows_by_model(server, benchmark, series="noise")["auto"]["verdict"] == "erratic data"


def test_the_backtest_bears_a_loss_once_and_holds_no_noise(server, benchmark):
    path = f"/benchmarks/{benchmark['id']}/backtest"
    found = server.get(path, pools="clean,lost-before,noise,ended", cost_bps=0)
    assert found["pools"] == ["clean", "lost-before"]
    reasons = {each["name"]: each["reason"] for each in found["left_out"]}
    assert "erratic" in reasons["noise"] and "overlap" in reasons["ended"]
    assert found["strategies"][2]["return_pct"] == pytest.approx(-15, abs=1.5)
    assert max(each["return_pct"] for each in server.get(path)["strategies"]) < 1
    assert "erratic" in refusal(server.http.get(f"{path}?pools=clean,noise"), 422)

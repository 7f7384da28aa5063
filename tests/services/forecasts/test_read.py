from tests.support.checks import predictions, refusal, rows_by_model
from tests.support.faulty_pools import POOLS
from tests.support.server import pool


def test_an_untested_pool_is_served_at_each_horizon_and_level(server):
    server.upload("untested", pool(3, days=120))
    day, week, wide = (
        server.get("/pools/untested/forecast", **query)
        for query in ({}, {"horizon_hours": 168}, {"level": 0.99})
    )
    assert 4 < week["return_pct"] / day["return_pct"] < 12
    assert wide["lower"] < day["lower"] < day["upper"] < wide["upper"]
    assert "longer horizon" in refusal(
        server.http.get("/pools/untested/forecast?horizon_hours=1"), 422
    )


def test_a_replaced_history_loses_its_skill_but_a_correction_does_not(server):
    def skill_after(frame):
        server.upload("usdt", frame, overwrite=True)
        return server.get("/pools/usdt/forecast", model="smoothing")["skill"]

    history = pool(1, days=120)
    server.upload("usdt", history)
    benchmark = server.benchmark(pools=["usdt"], models=["smoothing"])
    tested = skill_after(history)
    assert tested is not None
    assert skill_after(history.assign(value=2 * history["value"])) == tested
    assert skill_after(history[-9:-8].assign(value=2.5)) == tested
    assert skill_after(pool(9, days=120)) is None
    assert rows_by_model(server, benchmark, series="usdt")["smoothing"]["skill"] == tested


def test_an_interval_too_wide_for_a_number_has_no_upper_bound(server):
    server.upload("emptied", POOLS["emptied"])
    ended = server.benchmark(pools=["emptied"], models=["no_change"], protocol="curve-paper")
    query = {"benchmark": ended["id"], "model": "no_change", "level": 0.99}
    made = server.get("/pools/emptied/forecast", **query)
    assert (made["upper"], made["apy_upper_pct"], made["apy_pct"]) == (None, None, 0)
    assert predictions(server, ended, level=0.99)["lower"].notna().all()

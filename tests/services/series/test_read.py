from app.times import DAY, HOUR, iso
from tests.support.server import pool


def test_a_pool_reports_its_gaps_and_jumps(server):
    whole = pool(days=20)
    frame = whole.drop(index=range(20, 32))
    frame.loc[60:, "value"] *= 1.01
    server.upload("health", frame)
    about = server.get("/pools/health")
    assert (about["source"], about["spacing_hours"], about["stale"]) == ("upload", 6, True)
    assert [each["hours"] for each in about["gaps"]] == [(3 * DAY + 6 * HOUR) / HOUR]
    assert [each["time"] for each in about["jumps"]] == [iso(whole["time"][60])]


def test_a_thinned_history_keeps_its_spike(server):
    frame = pool(days=200, step=HOUR)
    frame.loc[1234, "value"] *= 1.5
    server.upload("spike", frame)
    price = server.get("/pools/spike/history", points=100)["price"]["values"]
    assert len(price) <= 102
    assert max(price) == frame["value"].max()

import numpy as np
import pytest

from app.times import HOUR, now
from tests.support.faulty_pools import CLEAN, scaled


def test_a_forecast_is_scored_only_if_it_was_made_in_time_from_a_sound_price(server):
    def record_after(name, frame, rows):
        server.upload(name, frame[:rows], overwrite=True)
        server.get(f"/pools/{name}/forecast")
        server.upload(name, frame, overwrite=True)
        record = server.get(f"/pools/{name}/track-record")
        return record["rows"][0], record["items"][0]

    ahead = CLEAN.assign(time=CLEAN["time"] - CLEAN["time"].max() + now() + 17 * HOUR)
    row, item = record_after("in-time", ahead, -4)
    assert (row["scored"], item["unscored"]) == (1, None)
    assert row["mae"] == pytest.approx(1e4 * abs(np.log(item["forecast"] / item["actual"])))
    metrics = server.http.get("/metrics").text
    assert 'curvecast_live_error_bps{horizon_hours="24",model="auto"}' in metrics

    row, item = record_after("replayed", CLEAN, -8)
    assert (row["scored"], row["unscored"], row["skill"], item["unscored"]) == (0, 1, None, "late")

    ticked = ahead.assign(value=scaled(1.5, -5, -4)["value"])
    assert record_after("ticked", ticked, -4)[1]["unscored"] == "bad_reading"
    server.upload("ticked", ahead, overwrite=True)
    (item,) = server.get("/pools/ticked/track-record")["items"]
    assert item["unscored"] == "corrected"
    assert item["actual"] == pytest.approx(CLEAN["value"].iloc[-1], rel=1e-12)

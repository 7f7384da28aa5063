import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from app.errors import Invalid
from app.sources.files import ReadOptions, read_file, read_frame

NIGHTS = {
    "Europe/Berlin": "2024-10-26 20:00",
    "America/New_York": "2023-11-05 01:00",
    "Australia/Sydney": "2024-04-06 10:00",
    "Europe/London": "2024-03-30 20:00",
}


def readings(zone, step="1h"):
    instants = pd.date_range(NIGHTS[zone], periods=60, freq=step, tz="UTC", unit="us")
    clock = instants.tz_convert(zone).tz_localize(None)
    frame = pd.DataFrame({"time": clock, "vp": 1 + np.arange(60) / 2**20})
    return frame, instants.astype("int64").tolist()


def read(frame, **options):
    return read_file(frame.to_csv(index=False).encode(), "pool", ReadOptions(**options))


@pytest.mark.parametrize("zone", NIGHTS)
@pytest.mark.parametrize("step", ["1h", "10min", "25min"])
@pytest.mark.parametrize("order", [1, -1])
def test_local_times_are_read_through_a_clock_change(zone, step, order):
    frame, instants = readings(zone, step)
    both = pd.concat([frame.assign(pool="a"), frame.assign(pool="b")]).sort_index(kind="stable")
    reading = read(both[::order], timezone=zone)
    assert reading.how.timezone == zone
    for each in reading.frames.values():
        assert (each["time"].tolist(), each["value"].tolist()) == (instants, frame["vp"].tolist())


@pytest.mark.parametrize("zone", list(NIGHTS)[:3])
def test_without_the_zone_the_message_names_the_clock_change(zone):
    with pytest.raises(Invalid, match=r"clock change.*timezone"):
        read(readings(zone)[0])


def test_times_that_give_their_zone_keep_it():
    frame, instants = readings("Europe/Berlin")
    zoned = pd.to_datetime(instants, unit="us", utc=True).tz_convert("Asia/Kolkata")
    for times in (instants, zoned, zoned.astype(str), zoned.strftime("%d.%m.%Y %H:%M %z")):
        reading = read_frame(frame.assign(time=times), "pool", ReadOptions(timezone="Asia/Tokyo"))
        assert reading.frames[""]["time"].tolist() == instants


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["2024-03-31 01:30", "2024-03-31 02:30"], "line 3, .* clocks went forward"),
        ([f"2024-10-27 02:{m}0" for m in (1, 3, 2, 4, 0, 5)], "line 6, .* order"),
    ],
)
def test_a_time_that_cannot_be_placed_is_refused(times, message):
    with pytest.raises(Invalid, match=message):
        read(pd.DataFrame({"time": times, "vp": 1.0}), timezone="Europe/Berlin")


@pytest.mark.parametrize("name", ["Berlin", "Europe", "../zone", ""])
def test_an_unknown_zone_is_refused(name):
    with pytest.raises(ValidationError, match="IANA"):
        ReadOptions(timezone=name)

"""Another series' rows are told from a series' own, however either is cut up."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from app.forecasting.targets import COIN_PRICE, VIRTUAL_PRICE, default_target
from app.services.series.merge import merge
from app.services.series.same_series_check import disagreement
from app.sources.files import ReadOptions, read_file
from app.times import DAY, HOUR
from tests.support.server import pool
from tests.support.yields import yield_file

FRAME = pool(days=60)[["time", "value"]]
EVENTS = {
    "none": [],
    "loss": [(0.5, 1, 0.7)],
    "jump": [(0.3, 1, 1.01)],
    "collapse at the end": [(0.99, 1, 0.05)],
    "loss and recovery": [(0.4, 0.6, 0.98)],
    "bad readings and a loss": [(0.2, 0.2, 1.5), (0.7, 0.7, 50), (0.5, 1, 0.99)],
}


def read(files, kind="pool"):
    readings = (read_file(each.read_bytes(), kind, ReadOptions()) for each in sorted(files))
    return [next(iter(each.frames.values()))[["time", "value"]] for each in readings]


def later(frame, hours):
    return frame.assign(time=frame["time"] + int(hours * HOUR))


def with_events(frame, events):
    """Each event is its first and last row, as shares of the history, and a factor."""
    values = frame["value"].to_numpy().copy()
    for first, last, factor in events:
        values[int(first * len(values)) : int(last * len(values)) + 1] *= factor
    return frame.assign(value=values)


def assert_every_split_joins(frame, kind="pool"):
    chance, rows = np.random.default_rng(0), np.arange(len(frame))
    for parts in (
        np.array_split(chance.permutation(rows), 2),
        np.array_split(chance.permutation(rows), 9),
        [rows[::2], rows[1::2]],
        np.array_split(rows, 7),
        np.split(chance.permutation(rows), [1, 2, 3, 4, 5, 8, 11, 20]),
    ):
        stored = frame[:0]
        for turn in chance.permutation(len(parts)):
            part = frame.iloc[np.sort(parts[turn])]
            assert disagreement(stored, part, default_target(kind)) is None
            stored = merge(stored, part, overwrite=False).frame
        pd.testing.assert_frame_equal(stored, frame)


def test_each_real_pool_is_told_from_every_other_that_overlaps_it(data):
    overlapping = 0
    for stored, other in permutations(read(data.glob("pools/*.csv")), 2):
        start = max(stored["time"].min(), other["time"].min())
        end = min(stored["time"].max(), other["time"].max())
        if start < end:
            overlapping += 1
            for new in (other, later(other, 1.5), later(other, -30), later(other[::30], 1)):
                assert disagreement(stored, new, VIRTUAL_PRICE)
            middle = (start + end) // 2
            before, after = (
                stored[stored["time"] < middle + 5 * DAY],
                other[other["time"] > middle],
            )
            assert disagreement(before, later(after, 1), VIRTUAL_PRICE)
    assert overlapping == 22


@pytest.mark.parametrize("events", EVENTS.values(), ids=EVENTS)
def test_any_split_of_a_real_pool_joins_again(data, events):
    for frame in read(data.glob("pools/*.csv")):
        assert_every_split_joins(with_events(frame, events))


def test_any_split_of_a_noisy_pool_or_a_coin_joins_again(data):
    for frame in read(data.glob("paper-pools/[as]*.csv")):
        assert_every_split_joins(frame)
    for frame in read(data.glob("coins/*.csv"), "coin"):
        assert_every_split_joins(frame, "coin")


def test_coins_are_told_apart_and_vendors_are_not(data):
    coins = read(data.glob("coins/*.csv"), "coin")
    for stored, other in permutations(coins, 2):
        assert disagreement(stored[::2], other[1::2], COIN_PRICE)
    for stored, other in permutations(read(data.glob("exports/*-btc.csv"), "coin"), 2):
        assert disagreement(stored[::2], other[1::2], COIN_PRICE) is None
        assert disagreement(stored, other, COIN_PRICE) is None


def test_a_rounded_or_daily_copy_of_a_pool_agrees_with_it():
    daily = FRAME.groupby(FRAME["time"] // DAY * DAY)["value"].last().reset_index()
    for copy in (daily, later(FRAME, 1).round({"value": 4})):
        assert disagreement(FRAME, copy, VIRTUAL_PRICE) is None


def test_other_rows_are_found_in_a_gap_or_in_part_of_a_file():
    other = FRAME.assign(value=1.002 * FRAME["value"])
    assert disagreement(FRAME.drop(index=range(100, 130)), other[100:130], VIRTUAL_PRICE)
    mixed = later(pd.concat([FRAME[:200], other[200:]]), 1)
    assert disagreement(FRAME, mixed, VIRTUAL_PRICE).time >= FRAME["time"][199]


@pytest.mark.parametrize("factor", [1e18, 100, 10, 0.01, 1_800])
@pytest.mark.parametrize("rows", [slice(200, None), slice(200, 201), slice(1, 200, 2)])
def test_a_wrong_scale_is_found(factor, rows):
    new = FRAME[rows].assign(value=factor * FRAME["value"])
    assert disagreement(FRAME[:200:2], new, VIRTUAL_PRICE).in_scale


def test_a_wild_reading_where_two_files_meet_is_no_wrong_scale():
    wild = with_events(FRAME, [(0.5, 0.5, 100)])
    for cut in (120, 121):
        assert disagreement(wild[:cut], wild[cut:], VIRTUAL_PRICE) is None


@pytest.mark.parametrize(
    ("columns", "status"),
    [({"base_apy_pct": 2.2}, 200), ({"base_apy_pct": 0.02}, 409), ({"tvl_usd": 9e6}, 409)],
)
def test_yields_at_other_hours_are_merged_only_if_they_could_be_the_same_pools(
    empty_server, columns, status
):
    empty_server.upload("quoted", yield_file(30))
    reply = empty_server.send("quoted", yield_file(30, end="2025-01-01 23:00", **columns))
    assert reply.status_code == status
    assert empty_server.get("/pools/quoted")["observations"] == (60 if status == 200 else 30)

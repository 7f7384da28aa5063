import csv

import pytest

from app.errors import SourceFailed
from app.sources.catalogue import find, listing_for
from app.sources.live import fetch
from app.times import iso
from tests.support.stand_ins.outside import DAY, endpoints, fetch_all

BTC = find("coin", "btc")


def pairs(frame):
    return list(zip(frame["time"], frame["value"], strict=True))


def test_every_closed_candle_arrives_once_at_its_opening_time(binance):
    frame = fetch_all(BTC, endpoints(binance))
    closed = binance.candles["BTCUSDT"][:-1]
    assert len(frame) == 2_100
    assert pairs(frame) == [(row[0] * 1_000, float(row[4])) for row in closed]
    assert list(frame["volume"]) == [float(row[7]) for row in closed]


def test_binances_clock_decides_which_candle_is_open(binance):
    binance.now = binance.candles["BTCUSDT"][-3][6]
    first = fetch_all(BTC, endpoints(binance))
    binance.now += 1
    second = fetch_all(BTC, endpoints(binance), first["time"].iloc[-1])
    assert len(second) == 1
    assert pairs(first) + pairs(second) == list(binance.served("BTCUSDT").items())


def test_an_interrupted_sync_resumes_exactly(binance):
    batches = fetch(BTC, endpoints(binance), None)
    first = next(batches).frame
    binance.outage = "drop"
    with pytest.raises(SourceFailed):
        next(batches)
    binance.outage = None
    rest = fetch_all(BTC, endpoints(binance), first["time"].iloc[-1])
    assert pairs(first) + pairs(rest) == list(binance.served("BTCUSDT").items())


def test_a_delisted_pair_with_a_gap_ends_where_it_ended(binance):
    candles = binance.candles["XMRUSDT"]
    del candles[500:], candles[100:110]
    candles[-1][6] -= DAY * 1_000 * 7 // 8
    batches = list(fetch(find("coin", "xmr"), endpoints(binance), None))
    assert sum(len(batch.frame) for batch in batches) == 490
    assert batches[-1].progress == 1


def test_any_pair_is_read_by_symbol_and_an_unknown_one_is_explained(binance):
    assert len(fetch_all(listing_for("coin", "sol", symbol="solusdt"), endpoints(binance))) == 2_100
    with pytest.raises(SourceFailed, match=r"\(Invalid symbol\.\)"):
        fetch_all(listing_for("coin", "no", symbol="NOSUCH"), endpoints(binance))


@pytest.mark.parametrize("row", [[1_700_000_000_000, "1"], "row", [1_700_000_000] * 12])
def test_a_malformed_candle_fails_the_sync(binance, row):
    binance.faults += [None, (200, [row])]
    with pytest.raises(SourceFailed, match="unusable"):
        fetch_all(BTC, endpoints(binance))


def test_the_recorded_candles_parse(binance, recorded):
    lines = (recorded / "binance_BTCUSDT-1h-2023-10-27.head.csv").read_text().splitlines()
    binance.faults += [None, (200, list(csv.reader(lines))), (200, [])]
    frame = fetch_all(BTC, endpoints(binance))
    assert list(frame["value"]) == [34015.27, 33848.47, 34088.57]
    assert iso(frame["time"][0]) == "2023-10-27T00:00:00Z"

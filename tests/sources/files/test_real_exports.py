import numpy as np
import pandas as pd
import pytest

from app.sources.files import ReadOptions, observations_csv, read_file
from app.times import DAY, iso


def read(path, kind):
    (frame,) = read_file(path.read_bytes(), kind, ReadOptions()).frames.values()
    return frame


@pytest.mark.parametrize(
    ("name", "kind", "rows", "time", "last"),
    [
        ("coinmarketcap-btc.csv", "coin", 60, "2025-05-10T00:00:00Z", 104696.3272911721),
        ("investing-btc.csv", "coin", 4999, "2024-03-24T00:00:00Z", 67211.9),
        ("yahoo-btc.csv", "coin", 3505, "2024-04-21T00:00:00Z", 64773.386719),
        ("BTCUSDT-1d-2024-12.csv", "coin", 31, "2024-12-31T00:00:00Z", 93576.0),
        ("BTCUSDT-1d-2025-01.csv", "coin", 31, "2025-01-31T00:00:00Z", 102429.56),
        ("coingecko-btc.csv", "coin", 5773, "2026-05-06T00:00:00Z", 82511.96),
        ("cryptodatadownload-btc.csv", "coin", 3142, "2026-03-30T00:00:00Z", 66797.37),
        ("3pool-raw-units.csv", "pool", 498, "2022-06-22T11:02:00Z", 1.021614858),
        ("curve-stats-usdt.json", "pool", 56, "2020-04", 1.01602),
        ("steth-analyst.parquet", "pool", 536, "2023-06-21T00:00:00Z", 1.074931),
    ],
)
def test_real_exports_read_unchanged(data, name, kind, rows, time, last):
    frame = read(data / "exports" / name, kind)
    assert len(frame) == rows
    assert iso(frame["time"].iloc[-1]).startswith(time)
    assert frame["value"].iloc[-1] == pytest.approx(last, abs=5e-6, rel=0)
    again = read_file(observations_csv(frame, kind), kind, ReadOptions()).frames[""]
    pd.testing.assert_frame_equal(again, frame, check_exact=True)


def test_milliseconds_and_microseconds_make_one_unbroken_series(data):
    months = pd.concat(read(path, "coin") for path in sorted(data.glob("exports/BTCUSDT-*")))
    assert set(np.diff(months["time"])) == {DAY}
    assert months["volume"].min() > 1e8  # In dollars, as a sync stores it.


def test_raw_balances_become_whole_tokens(data):
    last = read(data / "exports/3pool-raw-units.csv", "pool").iloc[-1]
    assert (last.filter(like="_balance") / 1e6).round().tolist() == [664, 186, 184]


def test_pools_and_coins_match_their_files(data):
    paths = [*data.glob("pools/*.csv"), *data.glob("coins/*.csv")]
    assert len(paths) == 13
    for path in paths:
        kind, column = ("coin", "close") if "coins" in path.parts else ("pool", "virtual_price")
        expected = pd.read_csv(path, dtype=str)[column].map(float)
        assert read(path, kind)["value"].tolist() == expected.tolist()


def test_optional_columns_are_picked_up(data):
    frame = read(data / "paper-pools/frax.csv", "pool")
    assert list(frame)[2:] == ["volume", "apy", "supply", "frax_balance", "3crv_balance"]

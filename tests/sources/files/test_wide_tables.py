"""A column for each series, under one level of names or two."""

import io

import numpy as np
import pandas as pd
import pytest

from app.errors import Invalid
from app.sources.files import ReadOptions, read_file, read_frame

DAYS = pd.date_range("2024-01-13", periods=12, name="Date")
STEPS = np.arange(len(DAYS))
POOLS = pd.DataFrame(
    {"3pool": 1.02 + STEPS / 2**14, "steth": 1.07 + STEPS / 2**13, "flow": 1.0}, DAYS
).round(8)
POOLS.iloc[[0, 1, 5], 1] = POOLS.iloc[-1, 2] = np.nan
CLOSES = pd.DataFrame({"BTC-USD": 42_000.5 + STEPS % 3, "ETH-USD": 2_300.25 - STEPS % 4}, DAYS)
CLOSES.iloc[4, 1] = np.nan
CANDLES = pd.concat(
    {"Close": CLOSES, "High": CLOSES + 9, "Open": CLOSES - 1, "Volume": CLOSES * 8},
    axis=1,
    names=["Price", "Ticker"],
)


def excel(frame):
    frame.to_excel(file := io.BytesIO())
    return file.getvalue()


WRITERS = {
    "frame": lambda frame: frame,
    "frame without index": lambda frame: frame.reset_index(),
    "csv": lambda frame: frame.to_csv().encode(),
    "csv without index": lambda frame: frame.reset_index().to_csv(index=False).encode(),
    "semicolons": lambda frame: frame.to_csv(sep=";", decimal=",", na_rep="#N/A").encode(),
}


def read(data, kind="pool", **options):
    reader = read_frame if isinstance(data, pd.DataFrame) else read_file
    return reader(data, kind, ReadOptions(**options))


def assert_holds(reading, expected):
    assert list(reading.frames) == list(expected)
    for label, frame in reading.frames.items():
        values = expected[label].dropna()
        assert frame["value"].tolist() == values.tolist()
        assert frame["time"].tolist() == values.index.as_unit("us").astype("int64").tolist()
        assert reading.skipped[label] == len(expected) - len(values)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_each_column_is_a_series(write):
    assert_holds(read(write(POOLS)), POOLS)
    assert_holds(read(write(CLOSES), "coin"), CLOSES)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("tickers", [["BTC-USD"], ["BTC-USD", "ETH-USD"]])
@pytest.mark.parametrize("by_ticker", [False, True])
def test_two_levels_of_names_are_read_in_either_order(write, tickers, by_ticker):
    frame = CANDLES.loc[:, (slice(None), tickers)]
    reading = read(
        write(frame.swaplevel(axis=1).sort_index(axis=1) if by_ticker else frame), "coin"
    )
    if len(tickers) == 1:  # Its label is not always told from a row of units.
        reading.frames[tickers[0]], reading.skipped[tickers[0]] = reading.frames.popitem()[1], 0
    assert_holds(reading, CLOSES[tickers])
    assert all(each["volume"].equals(each["value"] * 8) for each in reading.frames.values())


@pytest.mark.parametrize("write", [excel, pd.DataFrame.to_parquet])
def test_two_levels_survive_excel_and_parquet(write):
    assert_holds(read(write(CANDLES), "coin"), CLOSES)


def test_value_column_chooses_a_field_or_one_series():
    assert_holds(read(CANDLES, "coin", value_column="high"), CLOSES + 9)
    assert_holds(read(POOLS, value_column="steth"), POOLS[["steth"]].set_axis([""], axis=1))


@pytest.mark.parametrize(("frame", "kind"), [(POOLS, "pool"), (CLOSES, "coin")])
def test_other_numbers_are_no_series(frame, kind):
    others = {"tvlUsd": 1.5, "Base APY": 1.1, "height": 19_000_000 + STEPS, "x": STEPS - 5.5}
    others |= {"gwei": 1 + 9.5 * (STEPS % 2), "empty": np.nan, "chain": "ethereum"}
    reading = read(frame.assign(**others).reset_index().to_csv().encode(), kind)
    assert_holds(reading, frame)
    assert reading.how.ignored_columns == list(others)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLOSES, "looks like a coin"),
        (CANDLES, "looks like a coin"),
        (POOLS.set_axis(["bid", "ask", "mean"], axis=1), "No column of prices"),
        (POOLS.set_axis(["a_apy", "b_apy", "c_apy"], axis=1), "yield history"),
        (POOLS.set_axis(["x", "z", "x"], axis=1), "Two columns are called 'x'"),
        (
            POOLS.to_csv().encode() + b"2024-02-01,1.03,oops,1\n",
            "line 14, 'oops' in column 'steth'",
        ),
        (POOLS.to_csv().encode() + b"2024-02-01,0,1.08,1\n", "line 14, '0' in column '3pool'"),
    ],
)
def test_a_refusal_names_its_cause(data, message):
    with pytest.raises(Invalid, match=message):
        read(data)


def test_a_row_of_units_labels_no_series():
    reading = read(b"Date,Close,Volume\n,USD,BTC\n2024-01-13,1.5,7\n", "coin")
    assert reading.frames[""][["value", "volume"]].to_numpy().tolist() == [[1.5, 7]]


def test_a_pool_may_be_called_y():
    pools = POOLS.set_axis(["a", "y", "pool_b"], axis=1)
    assert_holds(read(pools), pools)
    frame = pd.DataFrame({"ds": DAYS, "y": 1.02, "gas": 30.5, "x1": 7.5, "x2": 9.5})
    assert list(read(frame).frames) == [""]


def test_a_title_labels_no_series():
    reading = read(b"My,own,report\npool,date,vp\na,2024-01-13,1.5\nb,2024-01-14,1.6\n")
    assert list(reading.frames) == ["a", "b"]

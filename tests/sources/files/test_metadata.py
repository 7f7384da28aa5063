"""A file's own `simulated` and `denomination` fields."""

import json

import pandas as pd
import pytest

from app.sources.files import ReadOptions, read_file, read_frame

ITEMS = [{"timestamp": f"2024-01-1{day}T00:00:00Z", "value": 1.01} for day in range(4)]
FRAME = pd.DataFrame(ITEMS)


def read(data):
    reader = read_frame if isinstance(data, pd.DataFrame) else read_file
    return reader(data, "pool", ReadOptions())


@pytest.mark.parametrize("simulated", [True, False])
def test_a_json_download_keeps_its_metadata(simulated):
    page = {"items": ITEMS, "next": None, "simulated": simulated, "denomination": "eth"}
    reading = read(json.dumps(page).encode())
    assert (reading.simulated, reading.denominations) == (simulated, {"": "ETH"})


@pytest.mark.parametrize("kind", [bool, "boolean", int, float, str, object, "category"])
@pytest.mark.parametrize("simulated", [True, False])
def test_a_simulated_column_of_any_type_marks_a_frame(kind, simulated):
    frame = FRAME.assign(simulated=simulated).astype({"simulated": kind})
    assert read(frame).simulated == read(frame.to_csv().encode()).simulated == simulated


def test_a_boolean_column_marks_a_parquet_file():
    assert read(FRAME.assign(simulated=True).to_parquet()).simulated


def test_each_series_has_its_own_denomination():
    frame = FRAME.assign(pool=list("aabc"), Denomination=[None, "usd", "BTC", "=1+1"])
    assert read(frame).denominations == {"a": "USD", "b": "BTC"}


@pytest.mark.parametrize("cells", [None, "x" * 13, ["USD", "USD", "ETH", "ETH"]])
def test_a_missing_or_unclear_denomination_is_left_out(cells):
    assert read(FRAME.assign(denomination=cells)).denominations == {}

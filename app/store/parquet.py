"""Observations as bytes, for chunks and snapshots."""

from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from app.forecasting.data.series import Series
from app.forecasting.targets import Target
from app.forecasting.total_yield.index import to_series


def encode(frame: pd.DataFrame) -> bytes:
    table = pa.table({column: frame[column].to_numpy() for column in frame})
    pq.write_table(table, sink := pa.BufferOutputStream(), use_dictionary=False)
    return sink.getvalue().to_pybytes()


def decode(data: bytes) -> pd.DataFrame:
    table = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    return pd.DataFrame({name: table[name].to_numpy() for name in table.column_names})


class Snapshot(NamedTuple):
    """A series as a benchmark froze it."""

    name: str
    checksum: str
    data: bytes

    def series(self, target: Target) -> Series:
        return to_series(self.name, target, decode(self.data))

"""Observations as bytes, for chunks and snapshots."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq


def encode(frame: pd.DataFrame) -> bytes:
    table = pa.table({column: frame[column].to_numpy() for column in frame})
    pq.write_table(table, sink := pa.BufferOutputStream(), use_dictionary=False)
    return sink.getvalue().to_pybytes()


def decode(data: bytes) -> pd.DataFrame:
    table = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    return pd.DataFrame({name: table[name].to_numpy() for name in table.column_names})

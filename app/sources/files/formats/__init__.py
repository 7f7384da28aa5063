"""One module a format, each giving a `Table`. The content says which format a file is in."""

import re
from codecs import BOM_UTF8

from app.errors import Invalid
from app.sources.files.formats.columnar import parquet_table
from app.sources.files.formats.delimited import csv_table
from app.sources.files.formats.records import json_table
from app.sources.files.formats.workbook import excel_table
from app.sources.files.limits import MAX_BODY_BYTES, at_most
from app.sources.files.options import ReadOptions
from app.sources.files.table import Table

# JSON below a comment or a code fence is still JSON, and is refused as such.
_JSON_START = re.compile(rb'\s*+(?:(?://|```).*+\s*+){0,9}(\{\s*+["}]|\[\s*+[\[\]{"\d])')


def open_table(data: bytes, options: ReadOptions) -> Table:
    at_most(MAX_BODY_BYTES, len(data), "bytes")
    if data.startswith(b"PAR1"):
        return parquet_table(data)
    if data.startswith(b"PK\x03\x04"):
        return excel_table(data, options)
    data = data.removeprefix(BOM_UTF8)
    if not data or data.isspace():
        raise Invalid("The file is empty. Send CSV, JSON, Parquet or Excel with times and prices.")
    if _JSON_START.match(data):
        return json_table(data, options)
    return csv_table(data, options)

"""Detect a file's format from its content, decompress it, and load it as a `RawTable`."""

import gzip
import io
import re
import zipfile
import zlib
from codecs import BOM_UTF8

from app.errors import Invalid
from app.sources.files.formats.csv import csv_table
from app.sources.files.formats.json import json_table
from app.sources.files.formats.parquet_excel_pandas import excel_table, parquet_table
from app.sources.files.limits import MAX_BODY_BYTES, check_limit
from app.sources.files.raw_table import RawTable, quote_all
from app.sources.files.read_options import ReadOptions

ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"
# JSON below a comment or a code fence is still JSON, and is refused as such.
_JSON_START = re.compile(rb'\s*+(?:(?://|```).*+\s*+){0,9}(\{\s*+["}]|\[\s*+[\[\]{"\d])')
_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.[^./])|/$")


def open_table(data: bytes, options: ReadOptions) -> RawTable:
    check_limit(MAX_BODY_BYTES, len(data), "bytes")
    # A file gets a tenth of each limit per MiB sent, which stops decompression bombs.
    fraction = min(max(len(data) / 2**20, 1) / 10, 1)
    if data.startswith((ZIP, GZIP)):
        data = _unpack(data, int(MAX_BODY_BYTES * fraction) + 1)
        check_limit(MAX_BODY_BYTES, len(data), "bytes once decompressed", fraction)
    if data.startswith((b"PAR1", ZIP)):
        return (excel_table if data.startswith(ZIP) else parquet_table)(data, options, fraction)
    if data.startswith(GZIP) or data[257:262] == b"ustar":
        raise Invalid("The file is a tar archive, or is compressed twice. Unpack it.")
    data = data.removeprefix(BOM_UTF8)
    if not data or data.isspace():
        raise Invalid("The file is empty. Send CSV, JSON, Parquet or Excel with times and prices.")
    return (json_table if _JSON_START.match(data) else csv_table)(data, options, fraction)


def _unpack(data: bytes, limit: int) -> bytes:
    """Up to `limit` bytes of the archive's only file. A workbook is returned unchanged."""
    try:
        if data.startswith(GZIP):
            return gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit)
        archive = zipfile.ZipFile(io.BytesIO(data))
        if "xl/workbook.xml" in archive.namelist():
            return data
        files = [name for name in archive.namelist() if not _NOT_DATA.search(name)]
        if len(files) != 1:
            cause = f"The zip archive holds {len(files)} files ({quote_all(files)})."
            raise Invalid(f"{cause} Send one at a time. Save a spreadsheet as .xlsx or CSV.")
        # With other methods, `read` decompresses without limit.
        if archive.getinfo(files[0]).compress_type > zipfile.ZIP_DEFLATED:
            raise Invalid("The zip archive uses another compression than deflate. Unpack it.")
        return archive.open(files[0]).read(limit)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise Invalid("The archive is damaged, cut short or encrypted. Unpack it.") from error

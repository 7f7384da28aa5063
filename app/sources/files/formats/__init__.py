"""Each format gives a `Table`. The content says which format a file is in."""

import gzip
import io
import re
import zipfile
import zlib
from codecs import BOM_UTF8

from app.errors import Invalid
from app.sources.files.formats.delimited import csv_table
from app.sources.files.formats.records import json_table
from app.sources.files.formats.typed import excel_table, parquet_table
from app.sources.files.limits import MAX_BODY_BYTES, at_most, share_of_limits
from app.sources.files.options import ReadOptions
from app.sources.files.table import Table, listing

ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"
# JSON below a comment or a code fence is still JSON, and is refused as such.
_JSON_START = re.compile(rb'\s*+(?:(?://|```).*+\s*+){0,9}(\{\s*+["}]|\[\s*+[\[\]{"\d])')
_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.[^./])|/$")


def open_table(data: bytes, options: ReadOptions) -> Table:
    at_most(MAX_BODY_BYTES, len(data), "bytes")
    share = share_of_limits(data)
    if data.startswith((ZIP, GZIP)):
        data = _unpack(data, int(MAX_BODY_BYTES * share) + 1)
        at_most(MAX_BODY_BYTES, len(data), "bytes once decompressed", share)
    if data.startswith((b"PAR1", ZIP)):
        return (excel_table if data.startswith(ZIP) else parquet_table)(data, options, share)
    if data.startswith(GZIP) or data[257:262] == b"ustar":
        raise Invalid("The file is a tar archive, or is compressed twice. Unpack it.")
    data = data.removeprefix(BOM_UTF8)
    if not data or data.isspace():
        raise Invalid("The file is empty. Send CSV, JSON, Parquet or Excel with times and prices.")
    return (json_table if _JSON_START.match(data) else csv_table)(data, options, share)


def _unpack(data: bytes, most: int) -> bytes:
    """The first `most` bytes of the one file inside, whatever it claims. A workbook stays as is."""
    try:
        if data.startswith(GZIP):
            return gzip.GzipFile(fileobj=io.BytesIO(data)).read(most)
        archive = zipfile.ZipFile(io.BytesIO(data))
        if "xl/workbook.xml" in archive.namelist():
            return data
        files = [name for name in archive.namelist() if not _NOT_DATA.search(name)]
        if len(files) != 1:
            remedy = "Send one at a time. Save a spreadsheet as .xlsx or CSV."
            raise Invalid(f"The zip archive holds {len(files)} files ({listing(files)}). {remedy}")
        # With other methods, `read` decompresses without limit.
        if archive.getinfo(files[0]).compress_type > zipfile.ZIP_DEFLATED:
            raise Invalid("The zip archive uses another compression than deflate. Unpack it.")
        return archive.open(files[0]).read(most)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise Invalid("The archive is damaged, cut short or encrypted. Unpack it.") from error

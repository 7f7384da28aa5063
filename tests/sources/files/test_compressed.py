"""Archives are unpacked, and no small file decodes to a huge one."""

import gzip
import io
import tarfile
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from app.errors import Invalid, TooLarge
from app.sources.files import ReadOptions, read_file

CSV = b"date,virtual_price\n2024-01-13,1.01\n2024-01-14,1.02\n"
COLUMNS = {"date": ["2024-01-13", "2024-01-14"], "virtual_price": [1.01, 1.02]}


def read(data):
    return read_file(data, "pool", ReadOptions())


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return file.getvalue()


def parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), store_schema=False, **options)
    return file.getvalue()


def workbook(**cells):
    book = openpyxl.Workbook()
    for row in [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]:
        book.active.append(row)
    for place, cell in cells.items():
        book.active[place] = cell
    book.save(file := io.BytesIO())
    return file.getvalue()


def delta(encoding):
    encodings = {"date": encoding, "pool": encoding}
    return parquet(COLUMNS | {"pool": ["a", "a"]}, use_dictionary=False, column_encoding=encodings)


def one_long_text(name):
    text = pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 2**20])
    return parquet({key: cells * 500 for key, cells in COLUMNS.items()} | {name: text})


def shared_text():
    with zipfile.ZipFile(io.BytesIO(workbook())) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    rows = '<row><c t="s"><v>0</v></c></row>' * 20_000
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{'x' * 32_000}</t></si></sst>"
    return zipped(parts)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gzip.compress(CSV),
        lambda: zipped({"a/": b"", "a/b.csv": CSV, "__MACOSX/a/._b.csv": b"\0", ".DS_Store": b""}),
        lambda: zipped({"a.xlsx": workbook()}),
        lambda: zipped({"a.xlsx": workbook()}, zipfile.ZIP_STORED),
        lambda: gzip.compress(delta("DELTA_BYTE_ARRAY")),
        lambda: delta("DELTA_LENGTH_BYTE_ARRAY"),
        lambda: one_long_text("notes"),
    ],
)
def test_packing_changes_nothing(make):
    (frame,) = read(make()).frames.values()
    assert frame.equals(read(CSV).frames[""])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gzip.compress(CSV)[:-9], "cut short"),
        (lambda: zipped({"a.csv": CSV})[:-9], "cut short"),
        (lambda: zipped({"a.csv": CSV, "b.csv": CSV}), "2 files .'a.csv', 'b.csv'"),
        (lambda: zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2), "deflate"),
        (lambda: gzip.compress(gzip.compress(CSV)), "twice"),
        (tarred, "tar archive"),
    ],
)
def test_a_refusal_names_its_cause(make, message):
    with pytest.raises(Invalid, match=message):
        read(make())


@pytest.mark.parametrize(
    "make",
    [
        lambda: gzip.compress(bytes(2**20)) * 900,
        lambda: zipped({"a.csv": CSV + b"1,1\n" * 10**6}),
        lambda: gzip.compress(b"[" + b"{}," * 10**6 + b"{}]"),
        lambda: one_long_text("pool"),
        lambda: parquet({"t": np.ones(10**6), "y": np.ones(10**6)}),
        shared_text,
        lambda: workbook(SF1000000=1),
    ],
)
def test_a_small_file_may_not_decode_to_a_huge_one(make):
    data = make()
    assert len(data) < 2**20
    with pytest.raises(TooLarge, match=r"decompressed|of its size"):
        read(data)


def test_a_stray_cell_or_a_sparse_sheet_of_notes_refuses_no_workbook():
    book = openpyxl.load_workbook(io.BytesIO(workbook(AZ20000=" ")))
    book.create_sheet("Notes")["Z40000"] = "Ask the treasurer"
    book.save(file := io.BytesIO())
    assert len(read_file(file.getvalue(), "pool", ReadOptions()).frames[""]) == 2

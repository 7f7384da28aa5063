import io
import json
import random
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest

from app.errors import Invalid, Problem, TooLarge
from app.sources.files import ReadOptions, limits, read_file, read_frame

TIMES = pd.date_range("2024-01-13", periods=3, freq="6h")
VALUES = [1.039838639, 1.039838739, 1.039838839]
FRAME = pd.DataFrame({"timestamp": TIMES, "virtual_price": VALUES, "tvl": [5.5, None, 7]})
PAIRS = [[time.value // 10**6, value] for time, value in zip(TIMES, VALUES, strict=True)]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def as_json(frame, orient, **options):
    return frame.to_json(orient=orient, date_format="iso", **options).encode()


SHEET = [["Report"], [], ["Date", "Virtual price"], *zip(TIMES, VALUES, strict=True)]
INDEXED = FRAME.set_index("timestamp")
FILES = {
    "csv": FRAME.assign(pool="a, b").to_csv().encode(),
    "written": FRAME.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M").encode(),
    "parquet": INDEXED.tz_localize("UTC").tz_convert("Asia/Kolkata").assign(pool="a").to_parquet(),
    "excel": workbook(notes=[["Read me"]], prices=SHEET),
    "items": b'{"next": null, "items": ' + as_json(FRAME, "records") + b"}",
    "lines": as_json(FRAME, "records", lines=True),
    "lists": json.dumps({"t": [time for time, _ in PAIRS], "c": VALUES}).encode(),
    "pairs": json.dumps({"market_caps": [[1, 2]], "prices": PAIRS}).encode(),
    "nested": json.dumps([{"time": t, "quote": {"close": v}} for t, v in PAIRS]).encode(),
    **{o: as_json(INDEXED, o) for o in ("columns", "index", "split", "table")},
}


def read(data, **options):
    return read_file(data, "pool", ReadOptions(**options))


def assert_right(reading):
    (frame,) = reading.frames.values()
    assert frame["time"].tolist() == [time * 1000 for time, _ in PAIRS]
    assert frame["value"].tolist() == VALUES


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_observations(name):
    assert_right(read(FILES[name]))


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        INDEXED.rename_axis(None).tz_localize("UTC").tz_convert("America/New_York"),
        FRAME.astype(str),
        FRAME.assign(virtual_price=[round(value * 1e9) * 10**9 for value in VALUES]),
        pd.DataFrame({"unique_id": pd.Categorical(["a"] * 3), "ds": TIMES, "y": VALUES}),
    ],
)
def test_frames_follow_the_same_rules(frame):
    assert_right(read_frame(frame, "pool", ReadOptions()))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (FRAME.assign(virtual_price=[1, np.nan, 1]).to_parquet(), "row 2"),
        (b'[{"t": 1705104000, "value": 1}, {"t": 1705104001, "value": NaN}]', "row 2"),
        (b'[{"t": 1705104000,\n"value": }]', "line 2"),
        (b'// Note\n[{"t": 1705104000}]', "JSON is not valid"),
        (b'{"items": []}', "no rows"),
        (workbook(a=[*SHEET, [TIMES[0], "#DIV/0!"]]), "row 7, '#DIV/0!'"),
        (workbook(a=SHEET, b=SHEET), "Choose one with sheet"),
        (FILES["excel"][:-40], "damaged"),
        (FILES["parquet"][:-40], "damaged"),
        ("date,close\n2024-01-13,1".encode("utf-16"), "UTF-8"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_refusal_names_its_cause(data, message):
    with pytest.raises(Invalid, match=message):
        read(data)


def test_a_sheet_can_be_chosen():
    assert read(workbook(a=SHEET, b=SHEET), sheet="B").how.sheet == "b"


def test_a_hidden_sheet_is_read_only_when_it_is_named():
    hidden = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(a=SHEET))) as old, zipfile.ZipFile(hidden, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'state="visible"', b'state="hidden"'))
    with pytest.raises(Invalid, match="no rows"):
        read(hidden.getvalue())
    assert read(hidden.getvalue(), sheet="a").how.sheet == "a"


@pytest.mark.parametrize(
    ("make", "what"),
    [
        (lambda: b"1,1\n" * (limits.MAX_ROWS + 200), "rows"),
        (lambda: b"a," * 600, "columns"),
        (lambda: b"a" * 2**21, "one line"),
        (lambda: FILES["csv"] + b"\n" * 200 + b"a" * 2**23, "one line"),
        (lambda: json.dumps([{f"k{n}": 1} for n in range(600)]).encode(), "columns"),
        (lambda: FRAME.loc[[0] * 1001].assign(pool=range(1001)).to_csv().encode(), "series"),
    ],
)
def test_a_file_past_a_limit_is_refused(make, what):
    with pytest.raises(TooLarge, match=what):
        read(make())


def mutate(data, chance):
    if data.startswith(b"PK") and chance.random() < 0.8:  # Else the checksum catches everything.
        file = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
            victim = chance.choice([name for name in old.namelist() if name.startswith("xl/w")])
            for name in old.namelist():
                part = old.read(name)
                new.writestr(name, mutate(part, chance) if name == victim else part)
        return file.getvalue()
    pieces = [*b', ; " \n - . 0 99 e9 { } [ ] null \\ud800 % : /'.split(b" "), b"", b" "]
    changed = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(changed))
        if data.startswith(b"PAR1"):
            changed[at] = chance.randrange(256)
        else:
            changed[at : at + chance.choice([0, 1, 1, 9])] = chance.choice(
                [*pieces, chance.randbytes(1)]
            )
    return bytes(changed)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_refused_or_gives_valid_observations(name):
    chance = random.Random(name)
    for _ in range(8 if name in ("parquet", "excel") else 30):  # These start a process.
        with suppress(Problem):
            reading = read(mutate(FILES[name], chance))
            assert reading.how.model_dump_json()
            for frame in reading.frames.values():
                assert (np.diff(frame["time"]) > 0).all()
                assert (frame["value"] > 0).all()
                assert not np.isinf(frame).any(axis=None)

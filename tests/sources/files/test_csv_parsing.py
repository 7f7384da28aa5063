"""The rules for columns, times and numbers, seen through CSV."""

import re

import pytest

from app.errors import Invalid
from app.sources.files import ReadOptions, read_file
from app.times import iso

PLAIN = "date,close\n2024-01-13,1234.5\n2024-01-14,1250.25\n"
ROWS = [("2024-01-13T00:00:00Z", 1234.5), ("2024-01-14T00:00:00Z", 1250.25)]


def read(text, kind="coin", **options):
    return read_file(text.encode(), kind, ReadOptions(**options))


def rows(text, kind="coin", **options):
    (frame,) = read(text, kind, **options).frames.values()
    return list(zip(map(iso, frame["time"]), frame["value"], strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAIN.upper().replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "|"),
        PLAIN.replace(",", ";").replace(".", ","),
        "My prices, 2024\nExported,2024-02-01,2\n\n" + PLAIN.replace("\n2", "\n\n ,\n2") + ",,,\n",
        "sep=,\n" + PLAIN + "Total,2484.75\n",
        PLAIN + "2024-01-13,1234.50\n",
        PLAIN.removeprefix("date,close\n"),
        "2024-01-13;1234,5\n2024-01-14;1250,25\n",
        "date,close\n2024-01-14,1250.25,\n2024-01-13,1234.5,\n",
        'Date, Close (USD)\n01/13/2024, "$1,234.50"\n1/14/24, "$1,250.25"\n',
        "Datum;Kurs\n13.01.2024;1.234,5 €\n14.01.2024;1\u00a0250,25 €\n",
        'day,price\n"Jan 13, 2024",1.2345K\nSun 14th January 2024,1.25025e3\n',
        "Price,Close,Open\nTicker,X,X\nDate,,\n2024-01-13,1234.5,1\n2024-01-14,1250.25,1\n",
        "when,xyz\n1705104000,1234.5\n1705190400000000000,1250.25\n",
        "date,close\n45304,1234.5\n20240114,1250.25\n",
        "Date,Time,Close\n2024.01.13,00:00,1234.5\n2024.01.14,12:00 AM,1250.25\n",
        "time,open,close\n2024-01-13T23:59:59.999Z,1,1234.5\n2024-01-14 23:59:59,1,1250.25\n",
        "ds,y\n2024-01-13T05:30:00+05:30,1234.5\n2024-01-14T05:30+05:30,1250.25\n",
        "ds,y\n13/01/2024 05:30 +0530,1234.5\n13/01/2024 7:00:00 PM GMT-5,1250.25\n",
        PLAIN + "2024-01-15,null\n",
    ],
)
def test_spelling_changes_nothing(text):
    assert rows(text) == ROWS


@pytest.mark.parametrize("cell", ["inf", "NaN", "-1", "abc", "0", "", "1e999", "1.2.3", "5%"])
def test_a_bad_price_is_refused_by_its_line(cell):
    text = f'Title\n\ndate,close,note\n2024-01-13,1.5,"two\nlines"\n\n2024-01-14,{cell},\n'
    with pytest.raises(Invalid, match="line 7,"):
        read(text)


@pytest.mark.parametrize(
    "cell", ["soon", "", "2024-02-30", "1970-01-01", "2200-01-01", "17", "2024-01-15 10:00 EST"]
)
@pytest.mark.parametrize("line", [2, 4])
def test_a_bad_time_is_refused_by_its_line(cell, line):
    lines = PLAIN.splitlines()
    lines.insert(line - 1, f"{cell},1300")
    with pytest.raises(Invalid, match=f"line {line},"):
        read("\n".join(lines))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("date,close\n", "no rows"),
        ("just words", "one column"),
        ("date,volume\n2024-01-13,5\n", "value_column"),
        ("a,close\nx,5\n", "time_column"),
        ("date,btc price,eth price\n2024-01-13,5,6\n", "could each be the price"),
        (PLAIN + "2024-01-13,9\n", "2024-01-13T00:00:00Z: 1234.5 at line 2 and 9.0 at line 4"),
        (PLAIN + "2024-01-15,1,300.5\n", "line 4, the row has 3 fields"),
        ("date,close\n2024-01-15,1,300.5\n", "line 2, the row has 3 fields"),
        ('date,close,n\n2024-01-13,1,"a\n2024-01-14,2,b\n', "line 2, a quote"),
        ("date,close\n01/02/2024,1\n02/02/2024,2\n", "date_order='dmy' or date_order='mdy'"),
        ("date,close\n24-01-15,1\n24-01-16,2\n", "date_order='ymd'"),
        ("date,close\n13/02/2024,1\n14/02/2024,1\n02/15/2024,2\n", "line 4"),
        ('date,close\n2024-01-13,"1,234"\n', "decimal='.' or decimal=','"),
        ("date;close\n2024-01-13;43.210\n", "decimal='.' or decimal=','"),
        ("date,close,volume\n2024-01-13,1,inf\n", "line 2, 'inf' in column 'volume'"),
        ("date,close\n2024-01-13,0\n", "no price above 0"),
        (PLAIN + "2024-01-15,1021614858022584873\n", "another scale"),
        ("coin,date,close\na,2024-01-13,1\nb,2024-01-13,1\n,2024-01-13,1\n", "line 4"),
    ],
)
def test_a_refusal_names_its_cause(text, message):
    with pytest.raises(Invalid, match=re.escape(message)):
        read(text)


def test_options_settle_ambiguity_and_are_reported():
    text = "a;b;c\n01/02/2024;1,234;7\n"
    options = {"value_column": "B", "time_column": "1", "date_order": "dmy"}
    assert rows(text, decimal=",", **options) == [("2024-02-01T00:00:00Z", 1.234)]
    assert rows(text, decimal=".", scale=100, **options)[0][1] == 12.34
    how = read(text, decimal=",", **options).how
    assert (how.value_column, how.date_order, how.ignored_columns) == ("b", "dmy", ["c"])
    with pytest.raises(Invalid, match="'a', 'b', 'c'"):
        read(text, value_column="d")


def test_other_columns_show_the_decimal_mark():
    assert rows('date,price,change\n2024-01-13,"67,211",4.96%\n')[0][1] == 67211


def test_a_stray_comma_does_not_multiply_a_virtual_price():
    with pytest.raises(Invalid, match="line 3"):
        read("date;vp\n2024-01-13;1.0012\n2024-01-14;1,002\n", "pool")


def test_a_new_pools_first_readings_are_skipped_and_counted():
    text = "date,vp,apy (%)\n2024-01-14,1.01,3.5\n2024-01-13,1,\n2024-01-12,0,\n2024-01-11,,\n"
    reading = read(text, "pool")
    assert reading.skipped == {"": 2}
    assert reading.frames[""]["apy"].fillna(-1).tolist() == [-1, 0.035]


def test_a_long_table_gives_a_frame_for_each_series():
    reading = read(
        "pool,date,price\nA,2024-01-13,1\nb,2024-01-12,0\nb,2024-01-13,2\na,2024-01-14,3\n"
    )
    values = {label: frame["value"].tolist() for label, frame in reading.frames.items()}
    assert (values, reading.skipped) == ({"A": [1, 3], "b": [2]}, {"A": 0, "b": 1})


@pytest.mark.parametrize("header", ["foo_balance,dai_balance", "dai_balance,usdc_balance"])
def test_raw_balances_of_unknown_decimals_are_left_out(header):
    reading = read(f"date,vp,{header}\n2024-01-13,1.02,{5 * 10**12},{5 * 10**24}\n", "pool")
    assert list(reading.frames[""]) == ["time", "value"]
    assert "raw token units" in reading.how.notes[0]


@pytest.mark.parametrize("tail", ["70", "2.1,70,9", "35,1705190399999,70,9"])
def test_unnamed_candles_give_their_close_and_volume(tail):
    frame = read(f"1705104000000,1,3,0.5,2,{tail}\n").frames[""]
    assert frame[["value", "volume"]].to_numpy().tolist() == [[2, 70]]


@pytest.mark.parametrize(
    "text",
    [
        "Time(UTC+8),close\n2024-01-13 08:00,1234.5\n2024-01-14 08:00,1250.25\n",
        "Time (GMT-03:30),close\n2024-01-12 20:30,1234.5\n2024-01-13 20:30,1250.25\n",
        "Time (UTC+8),close\n2024-01-13T00:00Z,1234.5\n2024-01-14T00:00Z,1250.25\n",
        "Date (EST),close\n2024-01-13,1234.5\n2024-01-14,1250.25\n",
        "date,price,virtual_price_change\n2024-01-13,1234.5,0.1\n2024-01-14,1250.25,0.2\n",
        "date,close,volume\n2024-01-13,1234.5,<nil>\n2024-01-14,1250.25, $-   \n",
    ],
)
def test_headers_are_read_for_what_they_mean(text):
    assert rows(text) == ROWS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Time (EST),close\n2024-01-13 08:00,1.01\n", "named zone"),
        ("time,close\n1.70407E+12,1.01\n1.70415E+12,1.02\n", "six digits"),
        ("date,virtual_price\n2024-01-13,1.02161E+18\n", "six digits"),
        ("date,totalLiquidityUSD\n2024-01-13,5\n", "No column of prices"),
    ],
)
def test_what_would_be_misread_is_refused(text, cause):
    with pytest.raises(Invalid, match=cause):
        read(text, "pool")

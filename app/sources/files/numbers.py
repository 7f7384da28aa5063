"""Parse formatted numbers: either decimal mark, grouped thousands, $, %, 65.59K."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.forecasting.arrays import Floats
from app.remedies import set_option
from app.sources.files.raw_table import Column
from app.sources.files.read_options import DecimalMark

GROUP_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
SUFFIX_POWERS = {"k": 3, "m": 6, "b": 9, "t": 12, "%": -2}
_SPACE = " \u00a0\u202f\u2009"
_MINUS = "\u2212"
_APOSTROPHE = "'\u2019"
_CURRENCY = "(?:(?:US)?[$€£¥]|USD[TC]?|EUR)"


def _as_amount(digits: str) -> str:
    return f"[+{_MINUS}-]?{_CURRENCY}?[{_SPACE}]?{digits}[{_SPACE}]?{_CURRENCY}?"


def _pattern(mark: DecimalMark) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{GROUP_MARK[mark]}{_SPACE}{_APOSTROPHE}]\d{{3}})+)"
    return _as_amount(rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+|[{_SPACE}]?[kmbt%])?")


NUMBER = {mark: _pattern(mark) for mark in GROUP_MARK}
ANY_NUMBER = "|".join(NUMBER.values())


def refuse_ambiguous(column: Column, mark: DecimalMark) -> None:
    """Refuse a number such as 1,234, whose value depends on which mark is the decimal one."""
    column.refuse(
        column.matches(_as_amount(rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}[kmbt%]?")),
        "could be a whole number with grouped thousands, or have three decimals. "
        "Say which mark is the decimal one.",
        remedy=set_option("decimal", ".", ","),
    )


def refuse_rounded(column: Column) -> None:
    """A spreadsheet saves a long integer as it shows it, to six digits."""
    if column.mostly(rounded := r"\d[.,]\d{5}(?-i:E)\+\d\d"):
        why = "was cut to six digits by a spreadsheet. Send the original file, or the workbook."
        column.refuse(column.matches(rounded), why)


def find_decimal(used: Sequence[Column], others: Sequence[Column], strict: bool) -> DecimalMark:
    """Detect the decimal mark. Without evidence 1,234 is refused, and 1.234 too if `strict`."""
    texts = [column for column in used if not column.numeric]
    fallback = (c.sample for c in others if texts and not c.numeric and c.mostly(ANY_NUMBER))
    for column in chain((each for c in texts for each in (c.sample, c)), fallback):
        point, comma = column.matches(NUMBER["."]), column.matches(NUMBER[","])
        if (point != comma).any():
            return "." if point.sum() >= comma.sum() else ","
    for column in texts:
        refuse_ambiguous(column, ",")
        if strict:
            refuse_ambiguous(column, ".")
    return "."


def parse_numbers(column: Column, mark: DecimalMark, power: int = 0) -> Floats:
    """Each cell times 10**power, correctly rounded. NaN where a cell is not a number."""
    if column.cells.type == pa.float64() and not power:
        return np.array(column.cells.to_numpy())
    if column.numeric:
        return _floats(column.cells.cast(pa.string()), power)
    if mark == ".":
        with suppress(pa.ArrowInvalid):  # Most files need no more than this.
            return _floats(pc.if_else(column.blank, None, column.text), power)
    text = pc.utf8_lower(pc.if_else(column.matches(NUMBER[mark]), column.text, None))
    text = pc.replace_substring(text, _MINUS, "-")
    text = pc.replace_substring_regex(text, rf"usd[tc]?|eur|[^0-9{mark}ekmbt%-]", "")
    text = pc.replace_substring(text, ",", ".")
    for suffix, exponent in SUFFIX_POWERS.items():
        text = pc.replace_substring(text, suffix, f"e{exponent}")
    return _floats(text, power)


def guess_numbers(column: Column, mark: DecimalMark | None = None) -> Floats:
    """Parse a column before the file's decimal mark is known, guessing it from this column."""
    commas = column.sample.matches(NUMBER[","]).sum() > column.sample.matches(NUMBER["."]).sum()
    return parse_numbers(column, mark or ("," if commas else "."))


def _floats(text: pa.ChunkedArray, power: int) -> Floats:
    if power:
        # Moving the exponent rounds once; dividing the parsed float would round twice.
        text = pc.utf8_lower(text)
        parts = pc.extract_regex(text, r"^(?P<digits>[^e]+)e\+?(?P<exponent>-?\d{1,4})$")
        exponent = pc.struct_field(parts, "exponent").cast(pa.int32()).fill_null(0)
        digits = pc.coalesce(pc.struct_field(parts, "digits"), text)
        digits = pc.if_else(pc.match_substring_regex(digits, "[a-z]"), None, digits)
        text = pc.binary_join_element_wise(digits, pc.add(exponent, power).cast(pa.string()), "e")
    return np.array(text.cast(pa.float64()).to_numpy())

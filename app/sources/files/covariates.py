"""The columns that are kept as covariates: which they are, and their numbers."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from app.errors import Invalid
from app.forecasting.arrays import Floats
from app.forecasting.data.covariates import (
    COLUMN_SCOPE,
    check_count,
    covariate_column,
    covariate_in,
    covariates_among,
)
from app.forecasting.data.series import EXTRAS, QUOTES
from app.sources.files import column_names, units
from app.sources.files.numbers import guess_numbers, parse_numbers
from app.sources.files.raw_table import Column, find_index, quote
from app.sources.files.read_options import ReadOptions, ReadReport

MAX_NAME_LENGTH = 100


def wanted_headers(headers: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """Each header that stands for a covariate, and the name to keep it under."""
    found = {header: name for header in headers if (name := covariate_in(header))}
    # A CSV download puts ' before a name that starts like a formula.
    folded = {each.removeprefix("'").strip().casefold(): each for each in headers}
    for each in _split(options.optional_covariates, headers):
        name = covariate_in(each) or each.removeprefix(COLUMN_SCOPE + ":")
        header = name if name in headers else folded.get(name.casefold())
        if header and name not in found.values():
            found[header] = name
    for name in _split(options.covariates, headers):
        if name not in found.values():
            header = headers[find_index(name, headers, "column")]
            found.setdefault(header, header.strip())
    return found


def find_covariates(
    columns: Sequence[Column], chosen: Sequence[Column | None], options: ReadOptions
) -> dict[Column, str]:
    """By column, the covariate's name. `chosen` are the columns that were given other roles."""
    headers = [each.name for each in columns]
    wanted = wanted_headers(headers, options)
    asked = wanted_headers(headers, options.model_copy(update={"optional_covariates": []}))
    if any(each and each.name in asked for each in chosen):
        raise Invalid("A column is given two roles. Give it only one.")
    held = covariates_among(options.optional_covariates)
    found = {
        column: name
        for column in columns
        if (name := wanted.get(column.name)) is not None and column not in chosen
        if column.name in asked or name in held or not _is_stored_anyway(column)
    }
    check_count(len({*found.values()}))
    for column, name in found.items():
        if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
            rule = f"1 to {MAX_NAME_LENGTH} printable characters"
            raise Invalid(f"{quote(name)} cannot be a covariate's name. Rename it, with {rule}.")
        if sum((each.name, each.label) == (column.name, column.label) for each in found) > 1:
            raise Invalid(f"Two columns are called {quote(column.name)}. Rename or remove one.")
    return found


def read_covariates(columns: Mapping[str, Column], how: ReadReport) -> dict[str, Floats]:
    """By stored name, as written: a covariate has no unit to convert, and may be negative."""
    read = {}
    for name, column in columns.items():
        values = read[covariate_column(name)] = parse_numbers(column, how.decimal)
        why = "is not a finite number, as a covariate must be. Correct or clear it."
        column.refuse(~np.isfinite(values), why, unless=units.BLANKS)
        if name not in how.covariates:
            how.covariates.append(name)
    return read


def _split(lists: Sequence[str], headers: Sequence[str]) -> Iterator[str]:
    """At commas, unless the whole text is one column's name."""
    for text in lists:
        is_one = text in headers or covariate_in(text)
        yield from [text] if is_one else filter(None, map(str.strip, text.split(",")))


def _is_stored_anyway(column: Column) -> bool:
    """A benchmark can use one of our own columns as it is, so it need not lose its role."""
    name = column.name.casefold()
    ours = name in (*EXTRAS, *QUOTES) or name == column_names.balance_name(name)
    return ours and not (guess_numbers(column) < 0).any()

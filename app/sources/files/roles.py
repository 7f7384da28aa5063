"""Which column holds what: by the caller's word, else by name, else by content."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.errors import Invalid
from app.forecasting.series import MAX_BALANCES, Kind
from app.sources.files import names
from app.sources.files.numbers import ANY_NUMBER, parse_numbers
from app.sources.files.options import DecimalMark, ReadOptions
from app.sources.files.table import Column, Table, listing, pick, quote
from app.sources.files.times import ANY_TIME, TIME_OF_DAY


@dataclass(frozen=True)
class Roles:
    time: Column
    clock: Column | None
    """The time of day, where `time` holds only the date."""
    value: Column
    series: Column | None
    extras: dict[str, Column]
    others: list[Column]


def find_roles(table: Table, kind: Kind, options: ReadOptions) -> Roles:
    free = list(table.columns)

    def claim(column: Column | None) -> Column | None:
        if column is not None and column not in free:
            raise Invalid(f"Column {quote(column.name)} is given two roles. Give it only one.")
        if column is not None:
            free.remove(column)
        return column

    def given(name: str | None) -> Column | None:
        known = [column.name for column in table.columns]
        return claim(table.columns[pick(name, known, "column")]) if name else None

    time, value, series = map(
        given, (options.time_column, options.value_column, options.series_column)
    )
    time = time or claim(_time(free))
    if time is None:
        raise _missing("times", "timestamp", "time_column", table)
    clock = claim(_clock(time, free))
    candle = [] if table.named else _candle(table.columns[table.columns.index(time) + 1 :])
    value = value or claim(candle[3] if candle and candle[3] in free else _value(free, kind))
    if value is None:
        usual = "virtual_price" if kind == "pool" else "close"
        raise _missing("prices", usual, "value_column", table)
    series = series or claim(_first(_best([c for c in free if _filled(c)], names.SERIES)))
    extras = {"volume": candle[4]} if candle[4:] and candle[4] in free else _extras(free)
    others = [column for column in free if column not in extras.values()]
    return Roles(time, clock, value, series, extras, others)


def _best(columns: Sequence[Column], patterns: Sequence[str]) -> list[Column]:
    """The columns whose names fit best."""
    ranks = [names.rank(column.name, patterns) for column in columns]
    best = min((rank for rank in ranks if rank is not None), default=-1)
    return [column for column, rank in zip(columns, ranks, strict=True) if rank == best]


def _first(columns: Sequence[Column]) -> Column | None:
    return columns[0] if columns else None


def _filled(column: Column) -> bool:
    return len(column.sample.cells) > 0 or not column.blank.all()


def _time(columns: Sequence[Column]) -> Column | None:
    timely = [column for column in columns if column.mostly(ANY_TIME)]
    dated = [column for column in columns if not column.mostly(TIME_OF_DAY)]
    # A volume can look like Unix seconds, so any name outranks content alone.
    return _first(_best(timely, names.TIME) or _best(dated, names.TIME) or timely)


def _clock(time: Column, columns: Sequence[Column]) -> Column | None:
    if time.mostly(r".*:.*|\d{10}.*"):
        return None
    clocks = [column for column in columns if column.mostly(TIME_OF_DAY)]
    return _first(_best(clocks, names.CLOCK))


def _value(columns: Sequence[Column], kind: Kind) -> Column | None:
    found = _best(columns, names.VALUE[kind])
    if len(found) > 1:
        raise Invalid(
            f"Columns {listing([column.name for column in found])} could each be the price. "
            "Choose one with value_column, by name or by position."
        )
    if found:
        return found[0]
    numeric = [column for column in columns if column.mostly(ANY_NUMBER)]
    alone = len(numeric) == 1 and not names.is_called(numeric[0].name, names.NOT_A_PRICE)
    return numeric[0] if alone else None


def _candle(columns: Sequence[Column]) -> list[Column]:
    """Unnamed open, high, low, close and volume, known by the close staying inside the range."""
    prices = columns[:4]
    if len(prices) < 4 or not all(column.mostly(ANY_NUMBER) for column in prices):
        return []
    mark: DecimalMark = "," if prices[3].mostly(r"\d+,\d+") else "."
    bounds = [parse_numbers(column, mark) for column in prices[:3]]
    low, high = np.min(bounds, axis=0), np.max(bounds, axis=0)

    def in_range(column: Column) -> bool:
        values = parse_numbers(column, mark)
        return bool(((values < low) | (values > high)).mean() < 0.1)

    if not in_range(prices[3]):
        return []
    rest = columns[4:]
    if len(rest) > 2 and rest[1].mostly(ANY_TIME):
        rest = rest[2:]  # After a closing time comes the quote volume, which syncs store too.
    elif len(rest) > 1 and in_range(rest[0]):
        rest = rest[1:]  # An average price.
    return [*prices, *rest[:1]]


def _extras(columns: Sequence[Column]) -> dict[str, Column]:
    """Optional columns, in the file's order."""
    found = {
        column: name
        for name, patterns in names.EXTRA.items()
        for column in _best(columns, patterns)[:1]
    }
    balances = {column: name for column in columns if (name := names.balance_name(column.name))}
    # Some of a pool's balances would misstate its shares, so it is all of them or none.
    if len(set(balances.values())) == len(balances) <= MAX_BALANCES:
        found |= balances
    return {found[column]: column for column in columns if column in found}


def _missing(what: str, usual: str, option: str, table: Table) -> Invalid:
    return Invalid(
        f"No column of {what} was found among {listing([c.name for c in table.columns])}. "
        f"Name one {usual!r}, or choose one with {option}."
    )

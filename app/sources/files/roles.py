"""Which column holds what: by the caller's word, else by name, else by content."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.errors import Invalid
from app.forecasting.series import MAX_BALANCES, Kind
from app.sources.files import doubts, names
from app.sources.files.numbers import ANY_NUMBER, rough_numbers
from app.sources.files.options import ReadOptions
from app.sources.files.table import Column, Table, listing, pick, quote
from app.sources.files.times import ANY_TIME, TIME_OF_DAY
from app.sources.files.units import BLANKS, RAW_PRICE

Columns = Sequence[Column]


@dataclass(frozen=True)
class Roles:
    time: Column
    clock: Column | None
    """The time of day, where `time` holds only the date."""
    series: Column | None
    prices: dict[Column, dict[str, Column]]
    """Each column of prices, with the optional columns that go with it."""
    wide: bool
    """Whether each series has a column of its own, which is blank where it has no reading."""


def find_roles(table: Table, kind: Kind, options: ReadOptions) -> Roles:
    known = [column.name for column in table.columns]
    time, value, series = given = [
        table.columns[pick(name, known, "column")] if name else None
        for name in (options.time_column, options.value_column, options.series_column)
    ]
    for column in (each for each in given if each and given.count(each) > 1):
        raise Invalid(f"Column {quote(column.name)} is given two roles. Give it only one.")
    free = [column for column in table.columns if column not in given]
    if (time := time or _time(free)) is None:
        raise _missing("times", "timestamp", "time_column", table)
    clock = _clock(time, [column for column in free if column is not time])
    free = [column for column in free if column not in (time, clock)]
    candle = [] if table.named else _candle(table.columns[table.columns.index(time) + 1 :])
    price = value or (candle[3] if candle else _price(free, kind))
    if not series and not (price and price.label):
        series = _first(_best([c for c in free if c is not price], names.SERIES, filled=True))

    prices = [price] if price else []
    if price and price.label:
        prices = [c for c in table.columns if c.name == price.name and len(c.sample.cells)]
    elif table.named and not series and not price:
        prices = _side_by_side(free, kind, options)
    if not value:
        _check_guess(free, _first(prices), kind, bool(candle))
    if not prices:
        raise _missing(
            "prices", "virtual_price" if kind == "pool" else "close", "value_column", table
        )
    if len(prices) > 1 or prices[0].label:
        own = {p: [c for c in free if c.label == p.label != "" and c is not p] for p in prices}
        return Roles(time, clock, None, {each: _extras(own[each]) for each in prices}, True)
    free = [column for column in free if column not in (price, series)]
    extras = {"volume": candle[4]} if candle[4:] and candle[4] in free else _extras(free)
    chosen = value and table.named and not series and value.blank.any()
    wide = bool(value and chosen and value in _side_by_side([value, *free], kind, options))
    return Roles(time, clock, series, {prices[0]: extras}, wide)


def _check_guess(columns: Columns, price: Column | None, kind: Kind, is_candle: bool) -> None:
    doubts.refuse_yields(columns, price)
    doubtful = kind == "pool" and price and not names.is_called(price.name, names.VIRTUAL_PRICE)
    if price and doubtful and (is_candle or _best(columns, names.OF_A_COIN)):
        raise doubts.coin_refusal(price, "the file holds candles or a market cap")


def _best(columns: Columns, patterns: Sequence[str], filled: bool = False) -> list[Column]:
    """The columns whose names fit best."""
    ranks = {c: rank for c in columns if (rank := names.rank(c.name, patterns)) is not None}
    ranks = {c: rank for c, rank in ranks.items() if not filled or len(c.sample.cells)}
    return [column for column, rank in ranks.items() if rank == min(ranks.values())]


def _first(columns: Columns) -> Column | None:
    return columns[0] if columns else None


def _time(columns: Columns) -> Column | None:
    named = [column for column in columns if names.is_called(column.name, names.TIME)]
    timely = [column for column in named if column.mostly(ANY_TIME)]
    dated = [column for column in named if not column.mostly(TIME_OF_DAY)]
    # A volume can look like Unix seconds, so any name outranks content alone.
    return _first(_best(timely or dated, names.TIME) or [c for c in columns if c.mostly(ANY_TIME)])


def _clock(time: Column, columns: Columns) -> Column | None:
    if time.mostly(r".*:.*|\d{10}.*"):
        return None
    named = [column for column in columns if names.is_called(column.name, names.CLOCK)]
    return _first([column for column in named if column.mostly(TIME_OF_DAY)])


def _price(columns: Columns, kind: Kind) -> Column | None:
    found = _best(columns, names.VALUE[kind])
    if len(found) > len({column.label for column in found}):
        doubts.refuse_yields(columns, found[0])
        raise Invalid(
            f"Columns {listing([column.name for column in found])} could each be the price. "
            "Choose one with value_column, by name or by position."
        )
    if found:
        return found[0]
    numeric = [column for column in columns if column.mostly(ANY_NUMBER)]
    return numeric[0] if len(numeric) == 1 and not names.is_measure(numeric[0].name) else None


def _side_by_side(columns: Columns, kind: Kind, options: ReadOptions) -> list[Column]:
    """The columns of a table such as `date, 3pool, steth`, if at least two hold prices."""
    found, coins = [], []
    for column in columns:
        if not names.is_measure(column.name) and column.mostly(f"{ANY_NUMBER}|{BLANKS}"):
            values = rough_numbers(column, options.decimal)
            values /= options.scale or np.where(values >= RAW_PRICE, 1e18, 1)
            if doubts.could_be_prices(values, kind) and not column.mostly(".*%"):
                found.append(column)
            elif kind == "pool" and doubts.could_be_prices(values, "coin"):
                coins.append(column)
    if len(found) < 2 <= len(coins) and not options.value_column:
        raise doubts.coin_refusal(coins[0], "it moves as a market does, or is far from 1")
    return found if len(found) > 1 else []


def _candle(columns: Columns) -> list[Column]:
    """Unnamed open, high, low, close and volume, known by the close staying inside the range."""
    prices, rest = columns[:4], columns[4:]
    if len(prices) < 4 or not all(column.mostly(ANY_NUMBER) for column in prices):
        return []
    bounds = [rough_numbers(column) for column in prices[:3]]
    low, high = np.min(bounds, axis=0), np.max(bounds, axis=0)

    def in_range(column: Column) -> bool:
        values = rough_numbers(column)
        return bool(((values < low) | (values > high)).mean() < 0.1)

    if len(rest) > 2 and rest[1].mostly(ANY_TIME):
        rest = rest[2:]  # After a closing time comes the quote volume, which syncs store too.
    elif len(rest) > 1 and in_range(rest[0]):
        rest = rest[1:]  # An average price.
    return [*prices, *rest[:1]] if in_range(prices[3]) else []


def _extras(columns: Columns) -> dict[str, Column]:
    """Optional columns, in the file's order."""
    found = {c: name for name, known in names.EXTRA.items() for c in _best(columns, known)[:1]}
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

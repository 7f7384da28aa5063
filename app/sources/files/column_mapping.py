"""Find the time, price, series and optional columns: from the options, else by name or content."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from app.errors import Invalid
from app.forecasting.data.series import MAX_BALANCES, POOL_PARAMETERS
from app.forecasting.targets import Kind
from app.remedies import set_option
from app.sources.files import column_names as names
from app.sources.files import plausibility, units
from app.sources.files.covariates import find_covariates
from app.sources.files.numbers import ANY_NUMBER, guess_numbers
from app.sources.files.raw_table import Column, RawTable, find_index, quote_all
from app.sources.files.read_options import ReadOptions
from app.sources.files.times import ANY_TIME, TIME_OF_DAY
from app.sources.files.yields import Rate, find_rates, has_parts

Columns = Sequence[Column]


@dataclass(frozen=True)
class ColumnMapping:
    time: Column
    clock: Column | None
    """The time of day, where `time` holds only the date."""
    series: Column | None
    prices: dict[Column, dict[str, Column]]
    """Each column of prices, with the optional columns that go with it.

    A yield history with no prices has a blank, unnamed one.
    """
    wide: bool
    """Whether each series has a column of its own, which is blank where it has no reading."""
    rates: Sequence[Rate] = ()
    covariates: dict[Column, str] = field(default_factory=dict)
    candles: bool = False

    @property
    def priced(self) -> bool:
        return not all(price.blank.all() for price in self.prices)


def map_columns(table: RawTable, kind: Kind, options: ReadOptions) -> ColumnMapping:
    known = [column.name for column in table.columns]
    chosen = (options.time_column, options.value_column, options.series_column)
    given = [table.columns[find_index(name, known, "column")] if name else None for name in chosen]
    if any(column and given.count(column) > 1 for column in given):
        raise Invalid("A column is given two roles. Give it only one.")
    covariates = find_covariates(table.columns, given, options)
    free = [column for column in table.columns if column not in (*given, *covariates)]
    mapping = _map_free_columns(table, free, given, kind, options)
    if (candles := options.candles) is None:
        candles = kind == "coin" and plausibility.holds_candles(table, mapping.time)
    return replace(mapping, covariates=covariates, candles=candles)


def _map_free_columns(
    table: RawTable, free: Columns, given: Sequence[Column | None], kind: Kind, options: ReadOptions
) -> ColumnMapping:
    time, value, series = given
    known = [column.name for column in table.columns if column in (*free, *given)]
    if (time := time or _find_time(free)) is None:
        raise _missing("times", "'timestamp'", "time_column", known)
    clocks = [c for c in names.best(free, names.CLOCK) if c is not time and c.mostly(TIME_OF_DAY)]
    clock = clocks[0] if clocks and not time.mostly(r".*:.*|\d{10}.*") else None
    free = [column for column in free if column not in (time, clock)]

    candle = plausibility.find_candle(table, time)
    rates = find_rates(free) if kind == "pool" else []
    rates = rates if has_parts(rates) else []
    tokens = _find_token_prices(free, value) if kind == "pool" else {}
    rest = [c for c in free if not (c in tokens or (rates and plausibility.is_incidental(c.name)))]
    price = value or (candle[3] if candle else _find_price(rest, kind))
    labels = [c for c in free if names.matches(c.name, names.SERIES) and not c.blank.all()]
    series = series or next((c for c in names.best(labels, names.SERIES) if c is not price), None)
    letter = kind == "pool" and not value and price and len(price.name) == 1  # May be the y pool.
    wide = []
    if price and price.label:
        wide = [c for c in table.columns if c.name == price.name and not c.blank.all()]
    elif table.named and not series and (not price or (value and value.blank.any()) or letter):
        columns = [value, *free] if value else free
        # Several rates describe one pool, whatever other numbers stand beside them.
        wide = _wide_columns(columns, kind, options, bool(rates)) if len(rates) < 2 else []
        price = None if letter and len(wide) > 2 else price
    if rates and not price and not wide:
        blank = pa.chunked_array([pa.nulls(len(time.cells), pa.float64())])
        price = Column("", "", blank, time.locate, numeric=True)
    elif not value:
        plausibility.check_names(free, price or next(iter(wide), None), kind, bool(candle))
    if wide and (not price or price.label):
        own = {p: [c for c in free if c.label and c.label == p.label and c is not p] for p in wide}
        return ColumnMapping(time, clock, None, {p: _find_extras(own[p]) for p in wide}, wide=True)
    if not price:
        usual = "'virtual_price' (or, for yields, 'base_apy_pct')" if kind == "pool" else "'close'"
        raise _missing("prices", usual, "value_column", known)
    free = [column for column in free if column not in (price, series)]
    if candle[4:] and candle[4] in free:
        extras = {"volume": candle[4]}
    else:
        extras = _pool_extras(free, price, rates, tokens) if kind == "pool" else _find_extras(free)
    return ColumnMapping(time, clock, series, {price: extras}, price in wide, rates)


def _pool_extras(
    columns: Columns, price: Column, rates: Sequence[Rate], tokens: dict[Column, str]
) -> dict[str, Column]:
    stored = [rate.column for rate in rates if rate.has_stored_name]
    extras = _find_extras([column for column in columns if column not in stored])
    apy = extras.get("apy")
    if apy and rates and price.blank.all() and not (stored and apy.name == "apy"):
        del extras["apy"]  # It is one of a yield history's rates, and not a download's `apy`.
    extras |= {column.name: column for column in columns if column.name in POOL_PARAMETERS}
    return extras | {name: c for c, name in tokens.items() if names.has_balance(name, extras)}


def _find_token_prices(columns: Columns, value: Column | None) -> dict[Column, str]:
    """The stored name of each price that stands beside its token's balance."""
    balances = {names.balance_name(column.name) for column in columns}
    if not (value or any(column.name == "value" for column in columns)):
        columns = [column for column in columns if not names.matches(column.name, names.OWN_PRICE)]
    prices = {c: name for c in columns if (name := names.token_price_name(c.name))}
    return {c: name for c, name in prices.items() if names.has_balance(name, balances)}


def _find_time(columns: Columns) -> Column | None:
    named = [column for column in columns if names.matches(column.name, names.TIME)]
    parsable = [column for column in named if column.mostly(ANY_TIME)]
    # A volume can look like Unix seconds, so any name outranks content alone.
    best = names.best(parsable or [c for c in named if not c.mostly(TIME_OF_DAY)], names.TIME)
    return best[0] if best else next((c for c in columns if c.mostly(ANY_TIME)), None)


def _find_price(columns: Columns, kind: Kind) -> Column | None:
    found = names.best(columns, names.VALUE[kind])
    if len(found) > len({column.label for column in found}):
        plausibility.check_names(columns, found[0], kind, candles=False)
        raise Invalid(
            f"Columns {quote_all([column.name for column in found])} could each be the price. "
            "Choose one, by name or by position.",
            set_option("value_column"),
        )
    if found:
        return found[0]
    numeric = [column for column in columns if column.mostly(ANY_NUMBER)]
    return numeric[0] if len(numeric) == 1 and not names.is_measure(numeric[0].name) else None


def _wide_columns(
    columns: Columns, kind: Kind, options: ReadOptions, has_rates: bool
) -> list[Column]:
    """The columns of a table such as `date, 3pool, steth`, if at least two hold prices."""
    named = names.best(columns, names.PRICE)
    found: dict[Kind, list[Column]] = {"pool": [], "coin": []}
    for column in (each for each in columns if not names.is_measure(each.name)):
        if column.mostly(f"{ANY_NUMBER}|{units.BLANKS}") and not column.mostly(".*%"):
            values = guess_numbers(column, options.decimal)
            values /= options.scale or np.where(values >= units.RAW_PRICE, 1e18, 1)
            for each in found:
                found[each] += [column] if plausibility.could_be_prices(values, each) else []
    if len(found[kind]) < 2 <= len(found["coin"]) and not (
        options.value_column or named or has_rates
    ):
        reason = "it moves as a market does, or is far from 1"
        raise plausibility.kind_error(found["coin"][0], "coin", reason)
    return found[kind] if len(found[kind]) > 1 else []


def _find_extras(columns: Columns) -> dict[str, Column]:
    """Optional columns, in the file's order."""
    found = {c: name for name, known in names.EXTRA.items() for c in names.best(columns, known)[:1]}
    balances = {column: name for column in columns if (name := names.balance_name(column.name))}
    # Some of a pool's balances would misstate its shares, so it is all of them or none.
    if len(set(balances.values())) == len(balances) <= MAX_BALANCES:
        found |= balances
    return {found[column]: column for column in columns if column in found}


def _missing(what: str, usual: str, option: str, known: list[str]) -> Invalid:
    cause = f"No column of {what} was found among {quote_all(known)}."
    return Invalid(f"{cause} Name one {usual}, or choose one.", set_option(option))

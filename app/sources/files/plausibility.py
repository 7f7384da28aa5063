"""What numbers plausibly are: prices or candles, or else rates, a coin, or a truncated price."""

from collections.abc import Sequence

import numpy as np

from app.errors import Invalid
from app.forecasting.arrays import Floats
from app.forecasting.data.series import PRICE_SUFFIX
from app.forecasting.targets import Kind
from app.remedies import Remedy, set_option
from app.sources.files import column_names as names
from app.sources.files.numbers import ANY_NUMBER, guess_numbers
from app.sources.files.raw_table import Column, RawTable, quote, quote_all
from app.sources.files.times import ANY_TIME
from app.sources.files.units import TOKEN_DECIMALS

POOL_MIN, POOL_MAX = 0.5, 5  # A virtual price starts at 1, and grows slowly.
FEW_MOVES = 5  # With fewer, a price far above 1 is all that there is to go by.
LARGEST_USUAL_MOVE = {"pool": 0.05, "coin": 0.25}
TOKEN_PRICE = [r".*(share|\d)"]  # Yield sites add such prices: `price_0`, `pricePerShare`.


def check_names(columns: Sequence[Column], price: Column | None, kind: Kind, candles: bool) -> None:
    """Refuse rates that are not read as a pool's yields, and a file sent as the wrong kind."""
    rates, name = [c.name for c in columns if names.is_rate(c.name)], price.name if price else ""
    if rates and (not price or name in rates or _is_token_price(name)):
        cause = f"The file is a yield history: it has rates ({quote_all(rates)}) and no prices."
        if kind == "coin":
            remedy = Remedy(action="set_kind", kind="pool", column=rates[0])
            raise Invalid(f"{cause} Only a pool has yields.", remedy)
        raise Invalid(
            f"{cause} No name says which part of the yield it is: name the yield from fees "
            "'base_apy_pct' and any rewards 'reward_apr_pct', both in percent. If a column holds "
            "prices, choose it.",
            set_option("value_column"),
        )
    if price and may_be_coin(price, kind) and (candles or names.best(columns, names.COIN)):
        raise kind_error(price, "coin", "the file holds candles or a market cap")
    virtual = names.best(columns, names.VIRTUAL_PRICE)
    if kind == "coin" and virtual and not names.best(columns, names.PLAIN_PRICE):
        raise kind_error(virtual[0], "pool", "only a pool has a virtual price")


def is_incidental(name: str) -> bool:
    """Whether, in a yield history, a column named as a price is not the pool's own."""
    token = (names.token_price_name(name) or "").removesuffix(PRICE_SUFFIX)
    is_rate = names.matches(name, names.PRICE) and names.is_rate(name)
    return is_rate or token in TOKEN_DECIMALS or _is_token_price(name)


def _is_token_price(name: str) -> bool:
    plain = names.matches(name, names.VIRTUAL_PRICE + names.PLAIN_PRICE)
    return not plain and names.matches(name, names.LOOSE_PRICE) and names.matches(name, TOKEN_PRICE)


def may_be_coin(price: Column, kind: Kind) -> bool:
    return kind == "pool" and not names.matches(price.name, names.VIRTUAL_PRICE)


def kind_error(price: Column, kind: Kind, reason: str, beside_rates: bool = False) -> Invalid:
    """`kind` is what the file seems to hold."""
    sent_as = "pool" if kind == "coin" else "coin"
    advice = " To store just the yields, remove the column." if beside_rates else ""
    return Invalid(
        f"Column {quote(price.name)} looks like a {kind}'s price, not a {sent_as}'s: "
        f"{reason}.{advice}",
        Remedy(action="set_kind", kind=kind, column=price.name),
    )


def moves_like_a_coin(values: Floats) -> bool:
    """A virtual price is near 1 and seldom falls. With noise it falls, but is no random walk."""
    moves = np.diff(logs := np.log(values))
    falls_often = (moves < -1e-4).sum() > len(moves) / 5
    volatile = falls_often and (values.min() > 2 or np.median(np.abs(moves)) > 0.04)
    if volatile or not ((values >= POOL_MIN) & (values <= POOL_MAX)).any():
        short_and_high = len(moves) < FEW_MOVES and values.min() > POOL_MAX
        return bool(short_and_high or falls_often or (np.abs(moves) > 0.01).sum() > len(moves) / 2)
    if not falls_often or (lag := min(len(logs) // 8, 50)) < 10 or np.ptp(logs) < 0.05:
        return False
    # Over `lag` steps a random walk spreads by the root of `lag`, and noise not at all.
    far, near = (np.median(np.abs(d - np.median(d))) for d in (logs[lag:] - logs[:-lag], moves))
    return bool(far > 2 * near)


def could_be_prices(values: Floats, kind: Kind) -> bool:
    """Whether a column of a wide table holds prices, and not counts or other quantities."""
    moves = np.diff(np.log(prices := values[np.isfinite(values) & (values > 0)]))
    erratic = (np.abs(moves) > LARGEST_USUAL_MOVE[kind]).sum() > max(1, len(moves) / 2)
    if not len(prices) or erratic or (values < 0).sum() > max(1, len(prices) / 10):
        return False
    whole = not (prices % 1).any() and (prices != 1).any()
    if kind == "pool":
        near_one = ((prices >= POOL_MIN) & (prices <= POOL_MAX)).any()
        return bool(near_one and not whole and not moves_like_a_coin(prices))
    return not (whole and len(moves) >= 10 and (moves.min() >= 0 or moves.max() <= 0))


def refuse_truncated(price: Column, values: Floats) -> None:
    """Refuse a final price that lost digits. Takes a series' closing rows, in file order."""
    cells = [cell.replace(",", ".") for cell in price.text.to_pylist()]
    decimals = any("." in cell for cell in cells)
    *usual, length = (len(cell.partition(".")[2] if decimals else cell) for cell in cells)
    if not usual or length >= np.median(usual) or max(map(len, cells)) <= len("1.234"):
        return
    *moves, final = np.diff(np.log(values))
    # A round price is short too, so look for an unusual fall that the lost digits would explain.
    digits = "".join(filter(str.isdecimal, cells[-1]))
    undone = np.log1p(1 / float(digits)) if decimals and values[-1] > values[-2] / 5 else np.inf
    falls = final < 2 * min([0, *moves]) <= final + undone
    first_ever = values[-1] == 1 and max(moves, default=1) <= 0  # In a file that runs backwards.
    if falls or (length + 4 <= np.quantile(usual, 0.02) >= 8 and not first_ever):
        price.refuse(
            np.arange(len(cells)) == len(usual),
            "looks cut short: it has few digits, and the file ends there without a line break. "
            "Export it again or, if the price is complete, end the line or choose its column.",
            remedy=set_option("value_column"),
        )


def holds_candles(table: RawTable, time: Column) -> bool:
    is_named = names.best(table.columns, names.OPEN) or names.matches(time.name, names.OPEN_TIME)
    return bool(is_named or find_candle(table, time))


def find_candle(table: RawTable, time: Column) -> list[Column]:
    """Unnamed open, high, low, close and volume, if the close stays inside the range."""
    columns = [] if table.named else table.columns[table.columns.index(time) + 1 :]
    prices, rest = columns[:4], columns[4:]
    if len(prices) < 4 or not all(column.mostly(ANY_NUMBER) for column in prices):
        return []
    bounds = [guess_numbers(column) for column in prices[:3]]

    def in_range(column: Column) -> bool:
        values = guess_numbers(column)
        return bool(((values < np.min(bounds, 0)) | (values > np.max(bounds, 0))).mean() < 0.1)

    if len(rest) > 2 and rest[1].mostly(ANY_TIME):
        rest = rest[2:]  # After a closing time comes the quote volume, which syncs store too.
    elif len(rest) > 1 and in_range(rest[0]):
        rest = rest[1:]  # An average price.
    return [*prices, *rest[:1]] if in_range(prices[3]) else []

"""Numbers that read well, but are probably not the prices that they are sent as."""

from collections.abc import Sequence

import numpy as np

from app.errors import Invalid
from app.forecasting.arrays import Floats
from app.forecasting.targets import Kind
from app.sources.files import names
from app.sources.files.table import Column, listing, quote

LOWEST, HIGHEST = 0.5, 5  # A virtual price starts at 1, and grows slowly.
LARGEST_USUAL_MOVE = {"pool": 0.05, "coin": 0.25}
OF_A_TOKEN = [r".*(share|\d)"]  # Yield sites add such prices: `price_0`, `pricePerShare`.


def check_names(columns: Sequence[Column], price: Column | None, kind: Kind, candles: bool) -> None:
    """Refuse a yield history, and a coin's export that is sent as a pool."""
    rates, name = [c.name for c in columns if names.is_rate(c.name)], price.name if price else ""
    incidental = names.is_called(name, names.LOOSE_PRICE) and names.is_called(name, OF_A_TOKEN)
    plain = names.is_called(name, names.VIRTUAL_PRICE + names.PLAIN_PRICE)
    if rates and (not price or name in rates or (incidental and not plain)):
        raise Invalid(
            f"The file is a yield history: it has rates ({listing(rates)}) and no column of "
            "prices. Send prices or, if a column holds them, set value_column."
        )
    guessed = kind == "pool" and not names.is_called(name, names.VIRTUAL_PRICE)
    if price and guessed and (candles or names.best(columns, names.OF_A_COIN)):
        raise coin_refusal(price, "the file holds candles or a market cap")


def coin_refusal(price: Column, sign: str) -> Invalid:
    return Invalid(
        f"Column {quote(price.name)} looks like a coin's price, not a pool's: {sign}. Send it as a "
        "coin (to /coins/, or with kind 'coin') or, if it is a virtual price, set value_column."
    )


def moves_like_a_coin(values: Floats) -> bool:
    """A virtual price is near 1 and seldom falls. Noise makes it fall, but not wander."""
    moves = np.diff(logs := np.log(values))
    falls_often = (moves < -1e-4).sum() > len(moves) / 5
    wild = falls_often and (values.min() > 2 or np.median(np.abs(moves)) > 0.04)
    if wild or not ((values >= LOWEST) & (values <= HIGHEST)).any():
        return bool(falls_often or (np.abs(moves) > 0.01).sum() > len(moves) / 2)
    if not falls_often or (lag := min(len(logs) // 8, 50)) < 10 or np.ptp(logs) < 0.05:
        return False
    # Over `lag` steps a random walk spreads by the root of `lag`, and noise not at all.
    far, near = (np.median(np.abs(d - np.median(d))) for d in (logs[lag:] - logs[:-lag], moves))
    return bool(far > 2 * near)


def could_be_prices(values: Floats, kind: Kind) -> bool:
    """For a column that only its place in a wide table suggests: it may be a count or a measure."""
    moves = np.diff(np.log(prices := values[np.isfinite(values) & (values > 0)]))
    erratic = (np.abs(moves) > LARGEST_USUAL_MOVE[kind]).sum() > max(1, len(moves) / 2)
    if not len(prices) or erratic or (values < 0).sum() > max(1, len(prices) / 10):
        return False
    whole = not (prices % 1).any() and (prices != 1).any()
    if kind == "pool":
        near_one = ((prices >= LOWEST) & (prices <= HIGHEST)).any()
        return bool(near_one and not whole and not moves_like_a_coin(prices))
    return not (whole and len(moves) >= 10 and (moves.min() >= 0 or moves.max() <= 0))


def refuse_cut(price: Column, values: Floats) -> None:
    """For a series' last prices in file order, where the file ends within the very last."""
    cells = [cell.replace(",", ".") for cell in price.text.to_pylist()]
    decimals = any("." in cell for cell in cells)
    *usual, own = (len(cell.partition(".")[2] if decimals else cell) for cell in cells)
    if not usual or own >= np.median(usual) or max(map(len, cells)) <= len("1.234"):
        return
    *moves, final = np.diff(np.log(values))
    # A round price is short too. A cut one falls as no other did, and more digits would undo that.
    digits = "".join(filter(str.isdecimal, cells[-1]))
    undone = np.log1p(1 / float(digits)) if decimals and values[-1] > values[-2] / 5 else np.inf
    falls = final < 2 * min([0, *moves]) <= final + undone
    first_ever = values[-1] == 1 and max(moves, default=1) <= 0  # In a file that runs backwards.
    if falls or (own + 4 <= np.quantile(usual, 0.02) >= 8 and not first_ever):
        price.refuse(
            np.arange(len(cells)) == len(usual),
            "looks cut short: it has few digits, and the file ends there without a line break. "
            "Export the file again or, if the price is complete, end the line or set value_column.",
        )

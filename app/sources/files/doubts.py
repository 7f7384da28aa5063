"""Numbers that read well, but are probably not the prices that they are sent as."""

import re
from collections.abc import Sequence

import numpy as np

from app.errors import Invalid
from app.forecasting.series import Floats, Kind
from app.sources.files import names
from app.sources.files.table import Column, listing, quote

NEAR_ONE = (0.5, 5)  # A virtual price starts at 1, and grows slowly.
LARGEST_USUAL_MOVE = {"pool": 0.05, "coin": 0.25}


def refuse_yields(columns: Sequence[Column], price: Column | None) -> None:
    """Rates with no price, or beside only a token's or a share's price, as yield sites export."""
    rates = [column for column in columns if names.is_rate(column.name)]
    loose = price and not names.is_called(price.name, names.VIRTUAL_PRICE + names.PLAIN_PRICE)
    incidental = price and loose and (len(rates) > 1 or price.name[-1].isdigit())
    if rates and (price is None or price in rates or incidental):
        raise Invalid(
            f"The file is a yield history: it has rates ({listing([c.name for c in rates])}) and "
            "no column of prices. Send prices or, if a column holds them, set value_column."
        )


def refuse_coin(price: Column, values: Floats) -> None:
    if not names.is_called(price.name, names.VIRTUAL_PRICE) and moves_like_a_coin(values):
        raise coin_refusal(price, "it moves as a market does")


def coin_refusal(price: Column, sign: str) -> Invalid:
    return Invalid(
        f"Column {quote(price.name)} looks like a coin's price, not a pool's virtual price: "
        f"{sign}. Send it as a coin, to /coins/NAME/observations or with kind 'coin'. "
        "If it is a virtual price, set value_column."
    )


def moves_like_a_coin(values: Floats) -> bool:
    """A virtual price is near 1 and seldom falls. Noise makes it fall, but not wander."""
    logs = np.log(values)
    moves = np.diff(logs)
    falls_often = (moves < -1e-4).sum() > len(moves) / 5
    if not _near_one(values):
        return bool(falls_often or (np.abs(moves) > 0.01).sum() > len(moves) / 2)
    # Over `lag` steps a random walk spreads by the root of `lag`, and noise not at all.
    lag = min(len(logs) // 8, 50)
    return bool(
        falls_often and lag >= 10 and _spread(logs[lag:] - logs[:-lag]) > 2 * _spread(moves)
    )


def could_be_prices(values: Floats, kind: Kind) -> bool:
    """For a column that only its place in a wide table suggests: it may be a count or a measure."""
    prices = values[np.isfinite(values) & (values > 0)]
    if not len(prices) or (values < 0).sum() > max(1, len(prices) / 10):
        return False
    moves = np.diff(np.log(prices))
    if (np.abs(moves) > LARGEST_USUAL_MOVE[kind]).sum() > max(1, len(moves) / 2):
        return False
    whole = not (prices % 1).any() and (prices != 1).any()
    if kind == "pool":
        return not whole and _near_one(prices) and not moves_like_a_coin(prices)
    return not (whole and len(moves) >= 10 and (moves.min() >= 0 or moves.max() <= 0))


def refuse_cut(price: Column, values: Floats) -> None:
    """For a series' last prices in file order, where the file ends within the very last."""
    *others, last = cells = [cell.replace(",", ".") for cell in price.text.to_pylist()]
    decimals = any("." in cell for cell in cells)
    *usual, own = (len(cell.partition(".")[2] if decimals else cell) for cell in cells)
    if not others or own >= np.median(usual):
        return
    *moves, final = np.diff(np.log(values))
    # A round price is short too. A cut one falls as no other did, and more digits would undo that.
    undone = np.log1p(1 / float(re.sub(r"\D", "", last))) if "." in last else np.inf
    falls = final < 2 * min([0, *moves]) <= final + undone
    first_ever = values[-1] == 1 and max(moves, default=1) <= 0  # In a file that runs backwards.
    if falls or (own <= np.quantile(usual, 0.02) - 4 and not first_ever):
        raise Invalid(
            f"At {price.place(len(others))}, {quote(last)} in column {quote(price.name)} looks "
            "cut short: it has few digits, and the file ends there without a line break. "
            "Export the file again or, if the price is whole, set value_column."
        )


def _near_one(values: Floats) -> bool:
    return bool(((values >= NEAR_ONE[0]) & (values <= NEAR_ONE[1])).any())


def _spread(moves: Floats) -> float:
    """The median absolute deviation, which a loss or a jump hardly changes."""
    return float(np.median(np.abs(moves - np.median(moves))))

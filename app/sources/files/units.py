"""Read prices and optional columns, converting raw on-chain integers to whole tokens."""

import numpy as np
import pyarrow.compute as pc

from app.errors import Invalid
from app.forecasting.arrays import Floats
from app.forecasting.data.series import BALANCE_SUFFIX, POOL_PARAMETERS, PRICE_SUFFIX
from app.forecasting.targets import Kind
from app.remedies import correct_option
from app.sources.files import column_names, numbers
from app.sources.files.numbers import parse_numbers
from app.sources.files.raw_table import Column, quote, quote_all
from app.sources.files.read_options import DecimalMark, ReadOptions, ReadReport

ON_CHAIN_DECIMALS = 18
RAW_PRICE = 1e12  # No price is this high, and no on-chain price this low.
RAW_AMOUNT = 1e11
# Raw ones are 1e10 times as large.
HIGHEST_PARAMETER = {"fee": 1, "admin_fee": 1, "offpeg_fee_multiplier": 1e6}
HIGHEST_LONE_FEE = 0.01  # With no other parameter beside it, a higher `fee` may be in percent.
NO_READING = "null"
BLANKS = "|null|none|nan|na|#?n/a|<nil>|[$€£]? *-+|\u2013|\u2014"
_TOKENS = {
    2: "gusd eurs",
    6: "usdc usdt pyusd eurt eurc",
    8: "wbtc renbtc cbbtc husd bbtc cdai cusdc",
    18: "dai eth weth steth wsteth reth frxeth seth ankreth cbeth frax crvusd mkusd lusd mim susd "
    "tusd busd usdp musd usde usds gho 3crv crv cvx sbtc hbtc tbtc link slink seur",
}
TOKEN_DECIMALS = {token: places for places, tokens in _TOKENS.items() for token in tokens.split()}


def read_prices(
    column: Column, kind: Kind, mark: DecimalMark, options: ReadOptions, blanks: str
) -> tuple[Floats, float]:
    """The prices, with NaN for a blank, and the scale that they were divided by."""
    if column.blank.all():
        return np.full(len(column.cells), np.nan), 1.0
    values, fix = parse_numbers(column, mark), "Correct or remove the row."
    why = f"is not a finite number with {mark!r} as its decimal mark. {fix}"
    column.refuse(~np.isfinite(values), why, unless=f"|{blanks}")
    column.refuse(values < 0, f"is negative, which no price is. {fix}")
    if not column.numeric:
        percent = pc.ends_with(column.text, "%").to_numpy()
        column.refuse(percent, "is a percentage, as in a yield history. Send prices.")
    if kind == "pool" and not (options.decimal or column.numeric):
        numbers.refuse_ambiguous(column, numbers.GROUP_MARK[mark])  # A pool is never near 1,002.
    if kind == "pool" and not options.scale:
        numbers.refuse_rounded(column)
    if (scale := options.scale or _find_scale(column, values)) == 1:
        return values, scale
    with np.errstate(over="ignore", under="ignore"):
        exact = scale == float(f"1e{(power := round(np.log10(scale)))}")
        scaled = parse_numbers(column, mark, -power) if exact else values / scale
    lost = (values > 0) & ~(np.isfinite(scaled) & (scaled > 0))
    why = f"is out of range once divided by {scale:g}."
    column.refuse(lost, why, remedy=correct_option("scale"))
    return scaled, scale


def _find_scale(column: Column, values: Floats) -> float:
    raw, plain = values >= RAW_PRICE, (values > 0) & (values < RAW_PRICE)
    on_chain = raw.sum() > plain.sum()
    why = "is on another scale than the other rows. Write all of them, or none, times 1e18."
    column.refuse(plain if on_chain else raw, why)
    return 10.0**ON_CHAIN_DECIMALS if on_chain else 1.0


def read_extras(columns: dict[str, Column], kind: Kind, how: ReadReport) -> dict[str, Floats]:
    """The optional columns whose units are known. Changes and omissions are noted in `how`."""
    details = {n: c for n, c in columns.items() if n in POOL_PARAMETERS or n.endswith(PRICE_SUFFIX)}
    extras = {n: _read_extra(n, c, how.decimal) for n, c in columns.items() if n not in details}
    balances = [name for name in extras if name.endswith(BALANCE_SUFFIX)]
    groups = [[name] for name in ("volume", "supply", "tvl") if name in extras] + [balances]
    for group in groups if kind == "pool" else []:
        # Beside on-chain prices, whole-number balances are raw however small they are.
        limit = 1e6 if how.scale >= RAW_PRICE and group is balances else RAW_AMOUNT
        if not any(_median(extras[n]) >= limit and not (extras[n] % 1 > 0).any() for n in group):
            continue
        places = {name: _decimals(name, extras[name]) for name in group}
        if all(places.values()):
            for name in group:
                extras[name] = parse_numbers(columns[name], how.decimal, -places[name])
                how.notes.append(f"{quote(columns[name].name)} was divided by 1e{places[name]}.")
        else:
            extras = {name: cells for name, cells in extras.items() if name not in group}
            how.ignored_columns += (left_out := [columns[name].name for name in group])
            how.notes.append(
                f"Left out {quote_all(left_out)}: the figures look like raw token units of unknown "
                "decimals. Send whole tokens to keep them."
            )
    extras |= _read_details(details, [*extras], how)
    how.extra_columns |= {name: columns[name].name for name in extras}
    return extras


def _read_details(
    columns: dict[str, Column], kept: list[str], how: ReadReport
) -> dict[str, Floats]:
    """Token prices and pool parameters. Files use such names freely, so a misfit is left out."""
    details, alone = {}, columns.keys() & POOL_PARAMETERS == {"fee"}
    for name, column in columns.items():
        try:
            values = _read_extra(name, column, how.decimal)
            column.refuse(values > HIGHEST_PARAMETER.get(name, np.inf), "is too high for its unit.")
            if name == "fee" and alone:
                column.refuse(values >= HIGHEST_LONE_FEE, "may not be a fraction, as 0.0004 is.")
            if name.endswith(PRICE_SUFFIX):
                unpaired = not column_names.has_balance(name, kept)
                column.refuse((values >= RAW_PRICE) | unpaired, "is not a whole token's price.")
            details[name] = values
        except Invalid as problem:
            how.ignored_columns.append(column.name)
            how.notes.append(f"Left out {quote(column.name)}. {problem.cause}")
    return details


def _read_extra(name: str, column: Column, mark: DecimalMark) -> Floats:
    percent = name == "apy" and column_names.PERCENT.search(column.name)
    values = parse_numbers(column, mark, -2 if percent and not column.mostly(".*%") else 0)
    column.refuse(~np.isfinite(values), "is not a finite number. Correct or clear it.", BLANKS)
    column.refuse((values < 0) & (name != "apy"), "is negative. Correct or clear it.")
    return values


def _median(values: Floats) -> float:
    positive = values[values > 0]
    return float(np.quantile(positive, 0.5, method="lower")) if len(positive) else 0.0


def _decimals(name: str, values: Floats) -> int:
    """0 unless the token is known and its decimals give a credible amount."""
    token = name.removesuffix(BALANCE_SUFFIX)
    places = ON_CHAIN_DECIMALS if name == "supply" else TOKEN_DECIMALS.get(token, 0)
    return places if 1e-3 <= _median(values) / 10**places < RAW_AMOUNT else 0

"""Which pools and coins can be synced by name alone, and how any other is identified.

The pools' details in `catalogue.csv` come from Curve Finance's published contracts and API.
"""

import csv
import re
from importlib.resources import files
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from app.errors import Invalid, NotFound
from app.forecasting.data.series import MAX_BALANCES
from app.forecasting.targets import Kind
from app.remedies import correct_option

Source = Literal["curve", "rpc", "binance"]
IndexType = Literal["uint256", "int128"]
ETHEREUM = "ethereum"
CHAINS = {
    ETHEREUM: ("mainnet", "eth", "ethereum-mainnet"),
    "arbitrum": ("arbitrum-one", "arb", "arb1"),
    "base": (),
    "bsc": ("bnb", "bnb-chain", "bnb-smart-chain", "binance", "binance-smart-chain"),
    "fantom": ("ftm",),
    "fraxtal": (),
    "hyperliquid": ("hyperevm", "hyperliquid-l1"),
    "optimism": ("op", "op-mainnet"),
    "polygon": ("matic", "polygon-pos"),
    "sonic": (),
    "taiko": (),
    "xdai": ("gnosis", "gnosis-chain"),
}
"""The chains of the Curve Prices API, by its names for them, and each one's other usual names."""

# These three end up in URLs, so they admit nothing that could change a host, path or query.
ADDRESS_PATTERN = r"^0x[0-9a-fA-F]{40}$"
Address = Annotated[str, StringConstraints(pattern=ADDRESS_PATTERN, to_lower=True)]
Chain = Annotated[str, StringConstraints(pattern=r"^[a-zA-Z][a-zA-Z0-9-]{1,31}$", to_lower=True)]
Symbol = Annotated[str, StringConstraints(pattern=r"^[a-zA-Z0-9]{4,20}$", to_upper=True)]

_ADVICE = {
    "address": "give 0x and 40 hexadecimal digits, or a link to the pool",
    "chain": "only a pool has one",
    "symbol": "give a Binance pair in letters and digits, such as SOLUSDT",
    "source": "choose curve or rpc for a pool, and binance for a coin",
}
_QUOTES = {"USDT": "USD", "USDC": "USD", "BTC": "BTC", "ETH": "ETH", "EUR": "EUR"}


class Token(BaseModel):
    model_config = ConfigDict(frozen=True)

    symbol: str
    decimals: Annotated[int, Field(ge=0, le=255)] | None = None


class Listing(BaseModel):
    """Where a series comes from. Store it with `model_dump(mode="json")`."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    name: Annotated[str, StringConstraints(to_lower=True)]
    source: Source
    chain: Chain | None = None
    address: Address | None = None
    symbol: Symbol | None = None
    denomination: str | None = None
    """What the value is counted in; None for a mixed basket, or when it is not known."""
    crypto_pool: bool = False
    """If so, growth of the virtual price is not the base APY that Curve shows."""
    coins: Annotated[tuple[Token, ...], Field(max_length=MAX_BALANCES)] = ()
    """In the pool's own order; empty until a pool added by address is described."""
    lp_token: Address | None = None
    index_type: IndexType | None = None
    """The argument type of the contract's `balances`, which differs in the oldest pools."""
    created: AwareDatetime | None = None
    asset_types: tuple[int, ...] | None = None
    """How a stableswap-ng pool holds each coin: 0 as it is, 1 by oracle, 2 rebasing, 3 ERC-4626."""
    list_generated_ms: float | None = None
    """When Curve made the list that its rewards were last read from."""
    rewards_error: str | None = None
    """Why its last sync could not read its rewards."""
    rewards_doubted: bool = False
    """Whether Curve last listed a rate that nobody can earn, which DefiLlama copies."""
    llama_id: UUID | None = None
    """DefiLlama's id for this pool."""
    llama_missed: AwareDatetime | None = None
    """When DefiLlama was last searched for it in vain."""

    @model_validator(mode="after")
    def _fits_its_source(self) -> Self:
        if self.kind == "coin":
            if self.source != "binance" or not self.symbol or self.chain or self.address:
                raise ValueError("A coin comes from binance: give a symbol, no chain or address.")
        elif self.source == "binance" or self.symbol or not (self.chain and self.address):
            raise ValueError("A pool comes from curve or rpc: give a chain and address, no symbol.")
        elif self.source == "rpc" and self.chain != ETHEREUM:
            raise ValueError(f"The rpc source reads Ethereum only: use curve for {self.chain}.")
        return self


def _pool(row: dict[str, str]) -> Listing:
    pairs = (token.split(":") for token in row.pop("tokens").split())
    coins = [{"symbol": symbol, "decimals": decimals} for symbol, decimals in pairs]
    details = {column: cell for column, cell in row.items() if cell}
    return Listing.model_validate(
        {"kind": "pool", "source": "curve", "chain": ETHEREUM, "coins": coins, **details}
    )


_POOLS = files(__package__).joinpath("catalogue.csv").read_text(encoding="utf-8").splitlines()
CATALOGUE: list[Listing] = [_pool(row) for row in csv.DictReader(_POOLS)] + [
    Listing(kind="coin", name=name, source="binance", symbol=f"{name}USDT", denomination="USD")
    for name in ("btc", "eth", "ltc", "xmr", "xrp")
]


def find(kind: Kind, name: str) -> Listing | None:
    return next(
        (each for each in CATALOGUE if (each.kind, each.name) == (kind, name.lower())), None
    )


def curve_chain(name: str) -> str:
    """Curve's name for a chain. A name that is not known here comes back in lower case."""
    plain = "-".join(name.lower().replace("_", " ").split())
    return next((chain for chain, others in CHAINS.items() if plain in others), plain)


def known_chain(name: str) -> str:
    if (chain := curve_chain(name)) not in CHAINS:
        raise Invalid(
            f"Curve's API has no history for a chain named {chain[:40]!r}. "
            f"Give Curve's name for the chain: {', '.join(CHAINS)}."
        )
    return chain


def listing_for(
    kind: Kind,
    name: str,
    *,
    chain: str | None = None,
    address: str | None = None,
    symbol: str | None = None,
    source: str | None = None,
) -> Listing:
    """The listing to store under `name`, with whatever the catalogue knows. Uses no network."""
    if kind == "pool" and re.fullmatch(ADDRESS_PATTERN, name):
        address = address or name
    # Checked here and not in `Listing`, which must load whatever name was stored.
    if kind == "pool" and chain is not None:
        chain = known_chain(chain)
    symbol = symbol and re.sub(r"[/_ -]", "", symbol)  # As sites show a pair: SOL/USDT.
    named = find(kind, name)
    if not (named or address or symbol):
        needed = "its chain and address" if kind == "pool" else "its Binance symbol"
        known = ", ".join(each.name for each in CATALOGUE if each.kind == kind)
        raise NotFound(f"No {kind} {name!r} is in the catalogue. Give {needed}, or use {known}.")

    defaults = {"source": "curve", "chain": ETHEREUM} if kind == "pool" else {"source": "binance"}
    given = {"kind": kind, "name": name, "chain": chain, "address": address, "symbol": symbol}
    overrides = {key: v for key, v in {**given, "source": source}.items() if v is not None}
    wanted = _validated((named.model_dump() if named else defaults) | overrides)

    if named and _identity(named) != _identity(wanted):
        raise Invalid(f"In the catalogue, {name!r} is a different {kind}. Choose another name.")
    for each in CATALOGUE:
        if _identity(each) == _identity(wanted):
            return each.model_copy(update={"name": wanted.name, "source": wanted.source})
    quotes = (unit for quote, unit in _QUOTES.items() if (wanted.symbol or "").endswith(quote))
    return wanted.model_copy(update={"denomination": next(quotes, None)})


def _identity(listing: Listing) -> tuple[str | None, ...]:
    return listing.chain, listing.address, listing.symbol


def _validated(fields: dict[str, Any]) -> Listing:
    try:
        return Listing.model_validate(fields)
    except ValidationError as failure:
        error = failure.errors()[0]
        if not error["loc"]:
            raise Invalid(str(error["ctx"]["error"])) from None
        field = str(error["loc"][0])
        cause = f"The {field} is not valid: {_ADVICE.get(field, error['msg'])}."
        raise Invalid(cause, correct_option(field)) from None

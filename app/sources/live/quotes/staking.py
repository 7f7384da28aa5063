"""The yield that accrues inside a pool's coins and that its virtual price does not hold.

`tokens.csv` classifies coins by chain and address, since anyone can choose a symbol:

- `plain`: it earns nothing.
- `rebasing`: its balance grows, so whatever the pool's depositors get is in the virtual price.
- `rate_in_main`: its price grows, and the pools of Curve's main registry apply that rate.
"""

import csv
from collections.abc import Sequence
from importlib.resources import files

from pydantic import OnErrorOmit

from app.sources.live.http.optional_api import OptionalApi
from app.sources.live.observations import Figure
from app.sources.live.quotes.listed_pool import CamelCase, Coin, ListedPool

NATIVE_COIN = "0x" + "e" * 40
HIGHEST_YIELD = 0.5  # More would be a percentage, and not a fraction.

_TOKENS = files(__package__).joinpath("tokens.csv").read_text(encoding="utf-8").splitlines()
TOKENS = {(row["chain"], row["address"].lower()): row for row in csv.DictReader(_TOKENS)}


class _BaseApy(CamelCase):
    address: str
    additional_apy_pcent_from_lsts: Figure = None


class _Pools(CamelCase):
    base_apys: list[OnErrorOmit[_BaseApy]]


class _BaseApys(CamelCase):
    data: _Pools


def needs_asset_types(chain: str | None, pool: ListedPool) -> bool:
    others = (coin for coin in pool.coins if not coin.is_base_pool_lp_token)
    return pool.registry_id == "factory-stable-ng" and not _add_nothing(chain, [*others])


def staking_apy_pct(
    chain: str | None, pool: ListedPool, asset_types: Sequence[int] | None
) -> float | None:
    """Each coin's yield by its share of the pool's value. None unless every one is known."""
    types = dict(enumerate(asset_types or ()))
    yields = [_coin_yield(chain, pool, coin, types.get(at)) for at, coin in enumerate(pool.coins)]
    if all(each == 0 for each in yields):
        return 0
    earned = total = 0.0
    for coin, rate in zip(pool.coins, yields, strict=True):
        if rate is None or coin.usd is None:
            return None
        earned, total = earned + rate * coin.usd, total + coin.usd
    return 100 * earned / total if earned else None


def price_holds_no_yield(
    chain: str | None, pool: ListedPool, asset_types: Sequence[int] | None
) -> bool:
    """If so, Curve's own figure for the pool's staking yield counts nothing twice."""
    types = dict(enumerate(asset_types or ()))
    return all(
        _kind(chain, coin) == "plain"
        or (_kind(chain, coin) != "rebasing" and _has_no_rate(pool, types.get(at)))
        for at, coin in enumerate(pool.coins)
    ) and not any(coin.is_base_pool_lp_token for coin in pool.coins)


def added_by_curve(api: OptionalApi, chain: str | None) -> dict[str, float]:
    """By pool address, the staking yield in percent that Curve adds to its base APY, if any."""
    found = api.shared(f"/v1/getBaseApys/{chain}", _BaseApys).body.data.base_apys
    rates = {each.address.lower(): each.additional_apy_pcent_from_lsts or 0 for each in found}
    return {address: rate for address, rate in rates.items() if 0 < rate < 100 * HIGHEST_YIELD}


def _coin_yield(
    chain: str | None, pool: ListedPool, coin: Coin, asset_type: int | None
) -> float | None:
    if asset_type in (1, 2, 3) or _add_nothing(chain, [coin]):
        return 0
    if coin.is_base_pool_lp_token:
        # A stable metapool applies its base pool's virtual price. A crypto pool does not.
        own = {each.address for each in pool.coins}
        base = [each for each in pool.underlying_coins or [] if each.address not in own]
        return 0 if base and _add_nothing(chain, base) and not _is_crypto(pool) else None
    if pool.registry_id == "main" and _kind(chain, coin) == "rate_in_main":
        return 0
    rate = coin.eth_lsd_apy
    return rate if _has_no_rate(pool, asset_type) and rate and rate < HIGHEST_YIELD else None


def _has_no_rate(pool: ListedPool, asset_type: int | None) -> bool:
    old_factory = pool.registry_id in ("factory", "factory-crvusd") and not pool.uses_rate_oracle
    return asset_type == 0 or old_factory or _is_crypto(pool)


def _add_nothing(chain: str | None, coins: list[Coin]) -> bool:
    return all(_kind(chain, coin) in ("plain", "rebasing") for coin in coins)


def _kind(chain: str | None, coin: Coin) -> str | None:
    if coin.address == NATIVE_COIN:
        return "plain"
    return TOKENS.get((chain or "", coin.address), {}).get("kind")


def _is_crypto(pool: ListedPool) -> bool:
    return "crypto" in pool.registry_id

"""The coins and gauges of the Curve stand-in's pools, laid out as Curve's API lists them."""

import random
from hashlib import sha1

from app.sources.live.quotes.staking import TOKENS

REGISTRIES = {
    "main": "main",
    "crypto": "crypto",
    "factory": "factory",
    "crvusd": "factory-crvusd",
    "stableswapng": "factory-stable-ng",
    "factory_crypto": "factory-crypto",
    "factory_tricrypto": "factory-tricrypto",
    "twocryptong": "factory-twocrypto",
}
BASE_POOLS = {"3Crv": ("DAI", "USDC", "USDT"), "sbtcCrv": ("renBTC", "WBTC", "sBTC")}
STAKING_YIELDS = {"wstETH": 0.03, "sfrxETH": 0.04, "sDAI": 0.05}

# The coins, the type of pool, and how a stableswap-ng pool holds each coin.
USUAL_POOLS = [
    (("USDC", "crvUSD"), "crvusd", None),
    (("PYUSD", "USDC"), "stableswapng", (0, 0)),
    (("frxUSD", "sUSDS"), "stableswapng", (0, 3)),
    (("WETH", "frxETH"), "factory", None),
    (("wstETH", "WETH"), "twocryptong", None),
    (("USDT", "crvUSD"), "crvusd", None),
    (("MIM", "3Crv"), "factory", None),
    (("USDC", "WBTC", "WETH"), "factory_tricrypto", None),
    (("WBTC", "cbBTC"), "stableswapng", (0, 0)),
    (("USDnew", "USDC"), "stableswapng", (0, 0)),
    (("ETH", "stETH"), "factory", None),
    (("DAI", "USDT"), "stableswapng", (0, 0)),
]


def made_up_address(seed):
    return "0x" + sha1(seed.encode()).hexdigest()


def coin_address(symbol, chain=None):
    """The real one of a well-known coin."""
    wanted = (chain or "ethereum", symbol)
    known = (row["address"] for row in TOKENS.values() if (row["chain"], row["symbol"]) == wanted)
    native = "0xEeeeeEeeeEeEeeEeEeEeeEEEeeeeEeeeeeeeEEeE"
    return native if symbol == "ETH" else next(known, made_up_address(symbol))


def usd_price(symbol):
    return 100_000.0 if "btc" in symbol.lower() else 2_500.0 if "eth" in symbol.lower() else 1.0


class Gauge:
    """Its rates are in percent, and follow from the pool's address until a test sets them."""

    def __init__(self, pool_address):
        chance = random.Random(f"gauge {pool_address}")
        self.address = made_up_address(f"gauge {pool_address}")
        self.crv = chance.uniform(0.6, 8)
        self.next_crv = self.crv * chance.uniform(0.8, 1.1)
        self.extras = [chance.uniform(0.6, 5) for _ in range(chance.choice([0, 0, 1, 2]))]
        self.staked_share, self.killed, self.stuck = 0.8, False, False

    @property
    def rewards(self):
        return 0 if self.killed else self.crv + sum(self.extras)


def pool_entry(pool, chain):
    """Its entry in `getPools`, with the test's own `listed` fields on top."""
    coins = [_coin(symbol, decimals, pool, chain) for symbol, decimals in pool.own_symbols]
    entry = {
        "id": f"{REGISTRIES[pool.pool_type]}-{int(pool.address, 16) % 10**9}",
        "blockchainId": chain,
        "registryId": REGISTRIES[pool.pool_type],
        "address": "0x" + pool.address[2:].upper(),
        "lpTokenAddress": pool.lp_token,
        "name": "Curve.fi Pool: " + "/".join(coin["symbol"] for coin in coins),
        "symbol": "".join(coin["symbol"] for coin in coins),
        "assetTypeName": "unknown" if pool.pool_type == "stableswapng" else "usd",
        "coins": coins,
        "usdTotal": pool.tvl,
        "isMetaPool": any(coin["isBasePoolLpToken"] for coin in coins),
        "usesRateOracle": False,
        "isBroken": False,
        "creationTs": pool.born,
    }
    if base := BASE_POOLS.get(coins[-1]["symbol"]):
        entry["underlyingCoins"] = [coins[0], *(_coin(each, 18, pool, chain) for each in base)]
    if gauge := pool.gauge:
        entry["gaugeAddress"] = gauge.address
    if gauge and not gauge.killed:
        entry["gaugeCrvApy"] = [gauge.crv, 2.5 * gauge.crv]
        entry["gaugeRewards"] = [
            {"symbol": "XTRA", "tokenAddress": coin_address("XTRA"), "tokenPrice": 0.7, "apy": apr}
            for apr in gauge.extras
        ]
        if chain == "ethereum":
            entry["gaugeFutureCrvApy"] = [gauge.next_crv, 2.5 * gauge.next_crv]
    return entry | pool.listed


def base_apy_entry(pool):
    """Its entry in `getBaseApys`. Its coins have equal shares."""
    yields = [STAKING_YIELDS.get(symbol, 0) for symbol, _ in pool.own_symbols]
    added = round(100 * sum(yields) / len(yields), 2)
    return {"address": pool.address, "additionalApyPcentFromLsts": added or None}


def gauge_entry(pool, chain):
    """Its entry in `getAllGauges`."""
    gauge, lp_price = pool.gauge, 1.02
    working_supply = int(0.5 * gauge.staked_share * pool.tvl / lp_price * 1e18)
    entry = {
        "isPool": True,
        "blockchainId": chain,
        "swap": pool.address,
        "gauge": gauge.address,
        "is_killed": gauge.killed,
        "lpTokenPrice": lp_price,
        "gauge_data": {"working_supply": str(working_supply)},
    }
    status = {"areCrvRewardsStuckInBridge": gauge.stuck, "rewardsNeedNudging": False}
    return entry if chain == "ethereum" else entry | {"gaugeStatus": status}


def _coin(symbol, decimals, pool, chain):
    decimals, price = decimals or 18, usd_price(symbol)
    coin = {
        "address": coin_address(symbol, chain),
        "symbol": symbol,
        "usdPrice": price,
        "decimals": str(decimals),
        "poolBalance": str(int(pool.tvl / len(pool.own_symbols) / price * 10**decimals)),
        "isBasePoolLpToken": symbol in BASE_POOLS,
    }
    return coin | ({"ethLsdApy": STAKING_YIELDS[symbol]} if symbol in STAKING_YIELDS else {})

"""`curvecast check-sources`: test that each live source still behaves as its connector assumes.

It reads the lists of pools, and a little of 3pool, steth and Bitcoin, whose values are well known.
It stores nothing.
"""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from app.errors import SourceFailed
from app.sources.catalogue import ETHEREUM, listing_for
from app.sources.live import binance, curve, ethereum, pool_list, pool_search
from app.sources.live.curve import ONE_DAY, Holdings, Snapshot, Volume
from app.sources.live.ethereum_node import Call, EthereumNode
from app.sources.live.quotes import checks as quotes
from app.sources.live.rpc import BATCH_SIZES
from app.sources.live.types import Endpoints, Finding, Result, Results
from app.times import DAY, SECOND, YEAR, iso

POOL = listing_for("pool", "3pool")
# 3pool gives all its fees to the DAO. This one earns from staking, whatever becomes of its fees.
EARNING_POOL = listing_for("pool", "steth")
COIN = listing_for("coin", "btc")


def check(endpoints: Endpoints) -> list[Finding]:
    """DefiLlama and the node are left out when they have no URL."""
    checks: dict[str, Callable[[Endpoints], Results]] = {
        "curve": _curve,
        "curve-api": _pool_list,
        "binance": _binance,
    }
    if endpoints.llama_url:
        checks["defillama"] = quotes.defi_llama
    if endpoints.rpc_url:
        checks["rpc"] = _node
    findings = []
    for source, run in checks.items():
        try:
            for assumption, ok, detail in run(endpoints):
                findings.append(Finding(source, assumption, bool(ok), detail))
        except SourceFailed as failure:
            findings.append(Finding(source, "Replies arrive and parse", False, str(failure)))
    return findings


def _curve(endpoints: Endpoints) -> Results:
    now = int(time.time())
    today = now // ONE_DAY * ONE_DAY
    with curve.connect(endpoints) as client:
        pool = curve.PoolApi(client, POOL)
        coins = pool.metadata().tokens
        yield "Metadata lists the coins in order", coins == POOL.coins, str(coins)

        start = now - curve.WINDOW + 1
        page = pool.page(Snapshot, start, now)
        fresh = bool(page) and now - page[-1].start < 2 * ONE_DAY
        newest = iso(page[-1].start * SECOND) if page else "none"
        yield "A reply reaches the last two days", fresh, f"{len(page)} rows, the newest {newest}"

        for row_type in (Volume, Holdings):
            days = pool.page(row_type, today - 30 * ONE_DAY, today - 1)
            yield f"{row_type.__name__} comes daily", len(days) >= 25, f"{len(days)} of 30 days"

        frame = pool.observations(start, now)
        frequent = len(frame) > 2 * curve.WINDOW / ONE_DAY
        yield "Paging finds several snapshots a day", frequent, f"{len(frame)} rows in all"
        if len(frame):
            yield from _units(frame)
        yield _base_apy(curve.PoolApi(client, EARNING_POOL).history(Snapshot, start, now))


def _units(frame: pd.DataFrame) -> Results:
    price = frame["value"].iloc[-1]
    yield "The virtual price is scaled by 1e18", 1 <= price < 2, f"{price:.6f}"

    share = (frame.filter(like="_balance").sum(axis=1) / frame["tvl"]).mean()
    yield "Balances are whole tokens", 0.8 < share < 1.25, f"they sum to {share:.3g} of the TVL"

    price = frame.filter(like="_price").median().median()
    yield "Coin prices come in USD", 0.9 < price < 1.1, f"3pool's median is {price:.4g}"

    amplification, fee, admin_fee = frame[["amplification", "fee", "admin_fee"]].ffill().iloc[-1]
    yield "Snapshots give the amplification", 10 <= amplification <= 1e5, f"{amplification:g}"
    scaled = 1e-6 <= fee <= 0.01 and 0.01 <= admin_fee <= 1
    yield "Fees are scaled by 1e10", scaled, f"{fee:.4%}, of which {admin_fee:.0%} to the DAO"


def _base_apy(snapshots: list[Snapshot]) -> Result:
    assumption = "The base APY is a fraction"
    prices = [(each.start * SECOND, each.virtual_price) for each in snapshots if each.virtual_price]
    rates = [each.base_daily_apr for each in snapshots if each.base_daily_apr is not None]
    if len(prices) < 2 or not rates:
        return assumption, False, f"{EARNING_POOL.name} has too few prices and rates to compare"
    (start, start_price), (end, end_price) = prices[0], prices[-1]
    earned, stated = np.log(end_price / start_price) * YEAR / (end - start), np.mean(rates)
    detail = f"{stated:.4%} stated, {earned:.4%} earned by {EARNING_POOL.name}"
    # A wrong unit is out by 100 times or more, so these bounds can be loose.
    return assumption, earned / 5 < stated < earned * 5, detail


def _pool_list(endpoints: Endpoints) -> Results:
    entry = pool_list.look_up(POOL.chain, POOL.address, endpoints)
    agrees = (entry.lp_token, entry.denomination) == (POOL.lp_token, POOL.denomination)
    yield (
        "The list gives a pool's LP token and unit",
        agrees,
        f"{entry.lp_token}, in {entry.denomination}",
    )
    yield from _following(endpoints)
    yield from quotes.curve_api(endpoints)


def _following(endpoints: Endpoints) -> Results:
    pools = pool_search.live_pools([ETHEREUM], endpoints)
    with pool_list.connect(endpoints) as api:
        entries = pool_list.download(api, ETHEREUM).body.data.entries
        hidden = pool_search.hidden_ids(api, ETHEREUM)
    detail = f"{len(pools)} pools from {len(entries)} entries"
    yield "Entries have an address, coins and a TVL", len(pools) > 0.8 * len(entries), detail
    marked = all({"id", "isBroken", "registryId"} <= each.keys() for each in entries)
    detail = f"{len(hidden)} hidden ids, {sum(not each.sound for each in pools)} pools left out"
    yield "Broken, hidden and crypto pools are marked", marked and bool(hidden), detail

    own = next((each for each in pools if each.address == POOL.address), None)
    tvl, created = (own.tvl, own.created) if own else (0, None)
    yield "The list gives TVL in USD", 1e5 < tvl < 1e11, f"3pool holds {tvl:,.0f}"
    dated = created is not None and created > curve.LAUNCH and created.timestamp() < time.time()
    yield "The list dates a pool's creation", dated, f"3pool's is {created}"


def _binance(endpoints: Endpoints) -> Results:
    day = DAY // binance.MILLISECOND
    with binance.connect(endpoints) as client:
        now = binance.server_time(client)
        drift = now / 1_000 - time.time()
        yield "Its clock agrees with this machine's", abs(drift) < 60, f"{drift:+.1f} s"

        recent = binance.candles(client, COIN.symbol, now - 30 * day)
        daily = all(
            each.opened % day == 0 and each.closed == each.opened + day - 1 for each in recent
        )
        yield "Candles are UTC days", daily and len(recent) >= 29, f"{len(recent)} in 30 days"

        oldest = binance.candles(client, COIN.symbol, 0)
        reaches_back = bool(oldest and recent) and oldest[0].opened < recent[0].opened
        first = iso(oldest[0].opened * binance.MILLISECOND) if oldest else "none"
        yield "A start of zero gives the oldest candles", reaches_back, f"the first is {first}"


def _node(endpoints: Endpoints) -> Results:
    with EthereumNode(endpoints) as node:
        head = ethereum.finalized_block(node, POOL)
        age = time.time() - head.timestamp
        yield "Its finalized block is recent", age < ethereum.STEP, f"{age / 60:.0f} minutes old"

        # One full batch, spread over the pool's whole life.
        instants, size = ethereum.sample_times(node, POOL, head, None), BATCH_SIZES[0]
        blocks = node.blocks_at(instants[:: len(instants) // size or 1][-size:])
        readings = node.read([Call(POOL.address, "get_virtual_price()")], blocks)
        sound = sum(10**18 <= (price or 0) < 2 * 10**18 for [price] in readings)
        detail = f"a sound virtual price at {sound} of {len(blocks)} blocks"
        yield "It serves old state, in batches", sound > 0.75 * len(blocks), detail

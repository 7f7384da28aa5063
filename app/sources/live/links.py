"""The pool that a pasted link names: one to Curve's site, or to a block explorer.

A link is only parsed. It is never fetched.
"""

import re
from typing import Any, NamedTuple

from app.errors import Invalid, NotFound
from app.sources.catalogue import known_chain
from app.sources.live import pool_list
from app.sources.live.types import Endpoints

EXPLORERS = {
    "etherscan.io": "ethereum",
    "eth.blockscout.com": "ethereum",
    "arbiscan.io": "arbitrum",
    "basescan.org": "base",
    "bscscan.com": "bsc",
    "ftmscan.com": "fantom",
    "fraxscan.com": "fraxtal",
    "hyperevmscan.io": "hyperliquid",
    "optimistic.etherscan.io": "optimism",
    "polygonscan.com": "polygon",
    "sonicscan.org": "sonic",
    "taikoscan.io": "taiko",
    "gnosisscan.io": "xdai",
}
_LINK = re.compile(r"(?:https?://)?(?:www\.)?(?P<host>(?:[\w-]+\.)+[a-z]+)(?P<path>[/#]\S*)")
_CURVE_HOSTS = ("curve.fi", "curve.finance")
_CURVE_PAGE = re.compile(r"/(?P<chain>[\w-]+)/pools/(?P<pool>[\w-]+)")
_ADDRESS = re.compile(r"\b0x[0-9a-f]{40}\b")


class LinkedPool(NamedTuple):
    chain: str | None
    """None for an explorer that is not known here."""
    address: str


def linked_pool(text: str, endpoints: Endpoints) -> LinkedPool | None:
    """None if `text` is no link. A page that gives no address is looked up in Curve's list."""
    if not (link := _LINK.fullmatch(lowered := text.strip().lower())):
        return None
    if not (lowered.startswith("http") or link["host"] in (*_CURVE_HOSTS, *EXPLORERS)):
        return None  # A search such as USDC.e/USDT only looks like one.
    if link["host"] in _CURVE_HOSTS and (page := _CURVE_PAGE.search(link["path"])):
        chain, pool = known_chain(page["chain"]), page["pool"]
        address = pool if _ADDRESS.fullmatch(pool) else _listed_address(chain, pool, endpoints)
        return LinkedPool(chain, address)
    if found := _ADDRESS.search(link["path"]):
        return LinkedPool(EXPLORERS.get(link["host"]), found[0])
    raise Invalid(
        "That link names no pool. Paste the link to a pool's own page, on Curve's site or on a "
        "block explorer, or else the pool's address."
    )


def _listed_address(chain: str, pool: str, endpoints: Endpoints) -> str:
    def is_it(entry: dict[str, Any]) -> bool:
        # The oldest pools' ids are numbers, and only their links have their names.
        return entry.get("id") == pool or f"/pools/{pool}/" in str(entry.get("poolUrls"))

    with pool_list.connect(endpoints) as api:
        entries = pool_list.download(api, chain).body.data.entries
    if entry := next(filter(is_it, entries), None):
        return str(entry.get("address")).lower()
    raise NotFound(f"Curve lists no pool {pool[:60]!r} on {chain}. Paste its address instead.")

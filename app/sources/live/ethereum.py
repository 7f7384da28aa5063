"""A pool's state every six hours, read from an Ethereum archive node at finalized blocks."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, get_args

from app.errors import SourceFailed
from app.forecasting.data.series import MAX_BALANCES
from app.sources.catalogue import IndexType, Listing, Token
from app.sources.live import pool_list
from app.sources.live.ethereum_node import Block, Call, EthereumNode
from app.sources.live.observations import coin_columns, observations
from app.sources.live.rpc import NAME
from app.sources.live.types import Batch, Endpoints
from app.times import HOUR, SECOND, to_datetime, to_time

STEP = 6 * HOUR // SECOND
ROWS_PER_BATCH = 120
CHAIN_IDS = (1, 31337)  # Mainnet, and a local development node or fork.
NATIVE_ETH = "0x" + "e" * 40  # Stands for ether among a pool's coins; it is no contract.


def describe(listing: Listing, endpoints: Endpoints) -> Listing:
    if listing.coins and listing.index_type and listing.created:
        return listing
    with EthereumNode(endpoints) as node:
        head = finalized_block(node, listing).number
        index_type, addresses = _coins(node, listing, head)
        probes = [
            Call(listing.address, "lp_token()", returns="address"),
            Call(listing.address, "token()", returns="address"),
            Call(listing.address, "totalSupply()"),
            Call(listing.address, "gamma()"),
        ]
        [[lp_token, token, own_supply, gamma]] = node.read(probes, [head])
        lp_token = listing.address if own_supply is not None else lp_token or token
        deployed = bisect_left(range(head), True, key=lambda at: node.has_code(listing.address, at))
        details = {
            "index_type": index_type,
            "coins": tuple(_token(node, address, head) for address in addresses),
            "crypto_pool": gamma is not None,
            "created": to_datetime(node.blocks([deployed])[0].timestamp * SECOND),
            # The oldest pools have no getter for their LP token.
            "lp_token": lp_token
            or listing.lp_token
            or pool_list.look_up(listing.chain, listing.address, endpoints).lp_token,
        }
    return listing.model_copy(update=details)


def fetch(listing: Listing, endpoints: Endpoints, after: int | None) -> Iterator[Batch]:
    columns = _column_calls(listing)
    calls = [call for call, _ in columns.values()]
    with EthereumNode(endpoints) as node:
        missing = sample_times(node, listing, finalized_block(node, listing), after)
        for start in range(0, len(missing), ROWS_PER_BATCH):
            batch = missing[start : start + ROWS_PER_BATCH]
            readings = node.read(calls, node.blocks_at(batch))
            rows = (
                {"time": instant * SECOND, **_in_whole_units(columns, reading)}
                for instant, reading in zip(batch, readings, strict=True)
            )
            yield Batch(observations(rows, list(columns)[1:]), (start + len(batch)) / len(missing))


def sample_times(node: EthereumNode, listing: Listing, head: Block, after: int | None) -> range:
    """The six-hourly times, in seconds, that are later than `after` and no later than `head`."""
    created = to_time(listing.created) if listing.created else 0
    [genesis] = node.blocks([0])
    since = max(max(after or 0, created) // SECOND, genesis.timestamp)
    return range((since // STEP + 1) * STEP, head.timestamp + 1, STEP)


def finalized_block(node: EthereumNode, listing: Listing) -> Block:
    """The newest block that cannot change, once the node is known to hold this pool."""
    if (chain_id := node.chain_id()) not in CHAIN_IDS:
        raise SourceFailed(
            f"{NAME} is on chain {chain_id}. Set CURVECAST_RPC_URL to an Ethereum mainnet node."
        )
    [head] = node.blocks(["finalized"])
    if not node.has_code(listing.address, head.number):
        raise SourceFailed(
            f"{NAME} has no contract at {listing.address} in its newest finalized block. "
            "Check the address, and that the node has finished syncing."
        )
    return head


def _column_calls(listing: Listing) -> dict[str, tuple[Call, int]]:
    """Each column's call and decimals. A column whose token is unknown is left out."""
    columns = {"value": (Call(listing.address, "get_virtual_price()"), 18)}
    if listing.lp_token:
        columns["supply"] = Call(listing.lp_token, "totalSupply()"), 18
    for index, column in enumerate(coin_columns(listing.coins)):
        if (decimals := listing.coins[index].decimals) is not None:
            call = Call(listing.address, f"balances({listing.index_type})", index)
            columns[column] = call, decimals
    return columns


def _in_whole_units(columns: dict[str, tuple[Call, int]], reading: list[Any]) -> dict[str, Any]:
    return {
        column: raw and raw / 10**decimals
        for (column, (_, decimals)), raw in zip(columns.items(), reading, strict=True)
    }


def _coins(node: EthereumNode, listing: Listing, block: int) -> tuple[IndexType, list[str]]:
    for index_type in get_args(IndexType):
        signature = f"coins({index_type})"
        calls = [Call(listing.address, signature, at, "address") for at in range(MAX_BALANCES)]
        [answers] = node.read(calls, [block])
        if addresses := list(takewhile(lambda each: each and int(each, 16), answers)):
            return index_type, addresses
    raise SourceFailed(
        f"The contract at {listing.address} lists no coins, so it is not a Curve pool. "
        "Give the pool's address, not that of its LP token or gauge."
    )


def _token(node: EthereumNode, address: str, block: int) -> Token:
    if address == NATIVE_ETH:
        return Token(symbol="ETH", decimals=18)
    calls = [
        Call(address, "symbol()", returns="string"),
        Call(address, "decimals()", returns="uint8"),
    ]
    [[symbol, decimals]] = node.read(calls, [block])
    return Token(symbol=(symbol or address)[:42], decimals=decimals)

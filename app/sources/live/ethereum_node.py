"""Read blocks and contract state from an Ethereum node."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, NamedTuple

from eth_abi.abi import decode, encode
from eth_abi.exceptions import DecodingError
from eth_utils.abi import function_signature_to_4byte_selector
from pydantic import BaseModel, BeforeValidator

from app.sources.live.rpc import Request, RpcClient
from app.sources.live.types import Endpoints

Quantity = Annotated[int, BeforeValidator(lambda text: int(str(text), 16))]
_Data = Annotated[bytes, BeforeValidator(lambda text: bytes.fromhex(str(text).removeprefix("0x")))]


class Block(BaseModel):
    number: Quantity
    timestamp: Quantity


class Call(NamedTuple):
    """A contract function that takes nothing, or one index, and returns one value."""

    to: str | None
    signature: str
    argument: int | None = None
    returns: str = "uint256"

    def request(self, block: int) -> Request:
        data = _calldata(self.signature, self.argument)
        return "eth_call", [{"to": self.to, "data": data}, hex(block)]

    def decode(self, data: bytes) -> Any:
        """None for no data, which is not zero. Padding after the value is ignored."""
        try:
            return decode([self.returns], data)[0]
        except (DecodingError, OverflowError, UnicodeDecodeError):
            return None


@cache
def _calldata(signature: str, index: int | None) -> str:
    argument = b"" if index is None else encode(["uint256"], [index])  # Same bytes as an int128.
    return "0x" + (function_signature_to_4byte_selector(signature) + argument).hex()


class EthereumNode(RpcClient):
    def __init__(self, endpoints: Endpoints) -> None:
        super().__init__(endpoints)
        self._timestamps: dict[int, int] = {}

    def chain_id(self) -> int:
        return self.parse(self.call_many([("eth_chainId", [])]), list[Quantity])[0]

    def blocks(self, names: Sequence[int | str]) -> list[Block]:
        tags = [hex(name) if isinstance(name, int) else name for name in names]
        replies = self.call_many([("eth_getBlockByNumber", [tag, False]) for tag in tags])
        blocks = self.parse(replies, list[Block])
        for name, block in zip(names, blocks, strict=True):
            if isinstance(name, int) and name != block.number:
                raise self.bad_reply("a block other than the one asked for")
        self._timestamps |= {block.number: block.timestamp for block in blocks}
        return blocks

    def has_code(self, address: str | None, block: int) -> bool:
        results = self.call_many([("eth_getCode", [address, hex(block)])])
        return any(self.parse(results, list[_Data]))

    def read(self, calls: Sequence[Call], blocks: Sequence[int]) -> list[list[Any]]:
        """For each block, each call's value, or None where it reverts or nothing answers."""
        results = self.call_many([call.request(block) for block in blocks for call in calls])
        data = iter(self.parse(results, list[_Data]))
        return [[call.decode(next(data)) for call in calls] for _ in blocks]

    def blocks_at(self, instants: Sequence[int]) -> list[int]:
        """The last block at or before each instant; blocks on both sides must have been read.

        The searches run together, with one batch of requests per step, and share the headers read.
        """
        step = 0
        while True:
            known = sorted(self._timestamps.items())
            times = [timestamp for _, timestamp in known]
            found, guesses = [], set()
            for instant in instants:
                position = bisect_right(times, instant)
                low, low_time = known[position - 1]
                high, high_time = known[min(position, len(known) - 1)]
                found.append(low)
                if high - low > 1:
                    # Blocks come evenly enough to interpolate; halving bounds the worst case.
                    halve = step > 4 and step % 2
                    share = 0.5 if halve else (instant - low_time) / (high_time - low_time)
                    guesses.add(max(low + 1, low + int(share * (high - low))))
            if not guesses:
                return found
            self.blocks(sorted(guesses))
            step += 1

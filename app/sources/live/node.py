"""Batched reads from an Ethereum node."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, partial
from typing import Annotated, Any, NamedTuple

from eth_abi.abi import decode, encode
from eth_abi.exceptions import DecodingError
from eth_utils.abi import function_signature_to_4byte_selector
from pydantic import BaseModel, BeforeValidator
from web3 import HTTPProvider
from web3.types import RPCEndpoint

from app.errors import SourceFailed
from app.sources.live.service import TIMEOUT, Service, TryAgain
from app.sources.live.types import Endpoints

NAME = "The Ethereum node"
BATCH = 20  # The smallest limit that a provider publishes.

_REVERTED = re.compile(r"revert|invalid ?(fe)?(opcode|jump)", re.IGNORECASE)
_THROTTLED = re.compile(r"rate.?limit|too many requests|per second|request rate", re.IGNORECASE)
_PRUNED = re.compile(
    r"missing trie node|historical state|pruned|archive"
    r"|state.*(not |un)available|no state|BlockOutOfRange",
    re.IGNORECASE,
)

Request = tuple[str, list[Any]]
Quantity = Annotated[int, BeforeValidator(lambda text: int(str(text), 16))]
_Data = Annotated[bytes, BeforeValidator(lambda text: bytes.fromhex(str(text).removeprefix("0x")))]


class Block(BaseModel):
    number: Quantity
    timestamp: Quantity


class _Error(BaseModel):
    code: int | None = None
    message: str


class _Reply(BaseModel):
    id: int | None = None
    result: Any = None
    error: _Error | None = None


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


class Node(Service):
    def __init__(self, endpoints: Endpoints) -> None:
        url = endpoints.rpc_url or ""
        if not url.lower().startswith(("http://", "https://")):
            raise SourceFailed(
                "The rpc source needs an Ethereum archive node: "
                "set CURVECAST_RPC_URL to its http or https URL, or use the curve source."
            )
        super().__init__(NAME, url, endpoints.pause_seconds, secret=True)
        self._timestamps: dict[int, int] = {}

    def chain_id(self) -> int:
        return self.parse(self._ask([("eth_chainId", [])]), list[Quantity])[0]

    def blocks(self, names: Sequence[int | str]) -> list[Block]:
        tags = [hex(name) if isinstance(name, int) else name for name in names]
        replies = self._ask([("eth_getBlockByNumber", [tag, False]) for tag in tags])
        blocks = self.parse(replies, list[Block])
        if any(
            name not in (b.number, tag) for name, tag, b in zip(names, tags, blocks, strict=True)
        ):
            raise self.unusable("a block other than the one asked for")
        self._timestamps |= {block.number: block.timestamp for block in blocks}
        return blocks

    def has_code(self, address: str | None, block: int) -> bool:
        return any(self.parse(self._ask([("eth_getCode", [address, hex(block)])]), list[_Data]))

    def read(self, calls: Sequence[Call], blocks: Sequence[int]) -> list[list[Any]]:
        """For each block, each call's value, or None where it reverts or nothing answers."""
        results = self._ask([call.request(block) for block in blocks for call in calls])
        data = iter(self.parse(results, list[_Data]))
        return [[call.decode(next(data)) for call in calls] for _ in blocks]

    def blocks_at(self, instants: Sequence[int]) -> list[int]:
        """The last block at or before each instant; blocks on both sides must have been read.

        All the searches advance together, a batch a step, and share every header seen.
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

    def _ask(self, requests: list[Request]) -> list[Any]:
        results = []
        for start in range(0, len(requests), BATCH):
            batch = dict(enumerate(requests[start : start + BATCH]))
            replies: dict[int, _Reply] = {}
            self.call(partial(self._send, batch, replies))
            results += [self._result(replies[position]) for position in batch]
        return results

    def _send(self, batch: dict[int, Request], replies: dict[int, _Reply]) -> None:
        """Add to `replies`. Providers throttle items singly, so a retry sends only the rest."""
        waiting = {at: request for at, request in batch.items() if at not in replies}
        # A new provider numbers its requests from zero, and uses our session on any thread.
        provider = HTTPProvider(self._url, {"timeout": TIMEOUT}, session=self.session)
        body = provider.make_batch_request([(RPCEndpoint(m), p) for m, p in waiting.values()])
        if isinstance(body, list):
            by_id = {reply.id: reply for reply in map(_Reply.model_validate, body)}
        else:  # One verdict on the whole batch.
            verdict = _Reply(error=_Error.model_validate(body["error"]))
            by_id = dict.fromkeys(range(len(waiting)), verdict)
        refusal = None
        for number, position in enumerate(waiting):
            reply = by_id.get(number) or by_id.get(None)
            if reply is None:
                refusal = "a request went unanswered"
            elif reply.error and (
                reply.error.code == 429 or _THROTTLED.search(reply.error.message)
            ):
                refusal = reply.error.message
            else:
                replies[position] = reply
        if refusal is not None:
            raise TryAgain(refusal)

    def _result(self, reply: _Reply) -> Any:
        if reply.error is None:
            return reply.result
        if _REVERTED.search(reply.error.message):
            return "0x"
        said = self.quote(reply.error.message)
        if _PRUNED.search(reply.error.message):
            raise SourceFailed(
                f"{NAME} is not an archive node: it lacks the state of old blocks ({said}). "
                "Set CURVECAST_RPC_URL to an archive node, or use the curve source."
            )
        raise SourceFailed(
            f"{NAME} refused a call ({said}). Check CURVECAST_RPC_URL, then sync again."
        )

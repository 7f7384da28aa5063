"""JSON-RPC batches to an Ethereum node, and what each provider's errors mean."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

import requests
from pydantic import BaseModel, model_validator

from app.errors import SourceFailed
from app.sources.live.http.client import TIMEOUT, HttpClient, TransientError
from app.sources.live.types import Endpoints

NAME = "The Ethereum node"
BATCH_SIZES = (20, 10, 5, 3, 2, 1)
"""Most providers take the first. A node that refuses one size is sent the next from then on."""

_VAGUE_CODES = (-32005, -32603)  # A limit, or an internal error: transient, unless it says more.
_TRANSIENT = re.compile(
    r"rate.?limit|too many requests|per second|request rate|timed? ?out", re.IGNORECASE
)
_REVERTED = re.compile(r"revert|(invalid|bad) ?(fe)?(opcode|instruction|jump)", re.IGNORECASE)
_PRUNED = re.compile(
    r"missing trie node|historical state|pruned|archive"
    r"|state.*(not |un)available|no state|BlockOutOfRange",
    re.IGNORECASE,
)
_OVERSIZED = re.compile(r"size|limit|exceed|max|more than|too (large|big|many)", re.IGNORECASE)
_RATE = re.compile(r"\brate|per (second|minute)", re.IGNORECASE)

Request = tuple[str, list[Any]]

_batch_sizes: dict[str, int] = {}  # By URL, so that later syncs start at a size that works.


class _Error(BaseModel):
    code: int | None = None
    message: str
    data: Any = None

    @property
    def text(self) -> str:
        """Older Nethermind gives the cause only in `data`."""
        return f"{self.message} {self.data}" if isinstance(self.data, str) else self.message

    @property
    def reverted(self) -> bool:
        return bool(_REVERTED.search(self.text))

    @property
    def transient(self) -> bool:
        if self.reverted:
            return False
        if self.code == 429 or _TRANSIENT.search(self.text):
            return True
        return self.code in _VAGUE_CODES and not _PRUNED.search(self.text)


class _Reply(BaseModel):
    id: int | None = None
    result: Any = None
    error: _Error | None = None

    @model_validator(mode="before")
    @classmethod
    def _wrap_bare_error(cls, item: Any) -> Any:
        """Infura sends a throttled item's error with no envelope."""
        return {"error": item, **item} if "message" in item else item


class RpcClient(HttpClient):
    def __init__(self, endpoints: Endpoints) -> None:
        url = endpoints.rpc_url or ""
        if not url.lower().startswith(("http://", "https://")):
            raise SourceFailed(
                "The rpc source needs an Ethereum archive node: "
                "set CURVECAST_RPC_URL to its http or https URL, or use the curve source."
            )
        super().__init__(NAME, url, endpoints, secret=True)

    def call_many(self, calls: Sequence[Request]) -> list[Any]:
        """Each call's result, in order. A revert gives "0x"."""
        pending, results = dict(enumerate(calls)), {}
        while pending:
            for position, reply in self.call(partial(self._send, pending)).items():
                results[position] = self._result(reply)
                del pending[position]
        return [results[position] for position in range(len(calls))]

    def _send(self, pending: dict[int, Request]) -> dict[int, _Reply]:
        """Send one batch, and return the final replies. The other calls stay pending."""
        batch = dict(islice(pending.items(), _batch_sizes.get(self._url, BATCH_SIZES[0])))
        try:
            replies = self._post(batch)
        except requests.HTTPError as error:
            too_large = error.response is not None and error.response.status_code == 413
            if (too_large or _refuses_size(str(error))) and self._shrink_below(len(batch)):
                return {}
            raise
        errors = [reply.error.text for reply in replies if reply.error]
        if any(map(_refuses_size, errors)) and self._shrink_below(len(batch)):
            return {}

        # An error with no id applies to every unanswered call, but a revert would leave false gaps.
        by_id = {
            reply.id: reply
            for reply in replies
            if reply.id is not None or (reply.error and not reply.error.reverted)
        }
        answered = {
            position: reply
            for position in batch
            if (reply := by_id.get(position) or by_id.get(None))
            and not (reply.error and reply.error.transient)
        }
        if not answered:
            raise TransientError(errors[0] if errors else "a request went unanswered")
        return answered

    def _post(self, batch: dict[int, Request]) -> list[_Reply]:
        sent: list[dict[str, Any]] = [
            {"jsonrpc": "2.0", "id": position, "method": method, "params": params}
            for position, (method, params) in batch.items()
        ]
        body = self.session.post(self._url, json=sent, timeout=TIMEOUT).json()
        if isinstance(body, list):
            return [_Reply.model_validate(item) for item in body]
        # One error for the whole batch.
        return [_Reply(error=_Error.model_validate(body.get("error", body)))]

    def _shrink_below(self, refused: int) -> bool:
        """False if no batch can be smaller."""
        if refused == 1:
            return False
        _batch_sizes[self._url] = next(size for size in BATCH_SIZES if size < refused)
        return True

    def _result(self, reply: _Reply) -> Any:
        if reply.error is None:
            return reply.result
        if reply.error.reverted:
            return "0x"
        message = self.excerpt(reply.error.text)
        if _PRUNED.search(reply.error.text):
            raise SourceFailed(
                f"{NAME} is not an archive node: it lacks the state of old blocks ({message}). "
                "Set CURVECAST_RPC_URL to an archive node, or use the curve source."
            )
        raise SourceFailed(
            f"{NAME} refused a call ({message}). Check CURVECAST_RPC_URL, then sync again."
        )


def _refuses_size(text: str) -> bool:
    """Providers share no code or status for this, but each names the batch."""
    return "batch" in text.lower() and bool(_OVERSIZED.search(text)) and not _RATE.search(text)

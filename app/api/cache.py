"""Repeats of a forecast or a leaderboard cost one small read, shared by simultaneous callers.

A reply is reused only while the database's revision is the one that it was made at, so a change
through any replica shows in the very next request.
"""

import asyncio
import re
from collections.abc import Callable

from cachetools import TTLCache
from starlette.types import ASGIApp, Message, Receive, Scope, Send

CACHED_PATHS = re.compile(r"/leaderboard|/forecasts|/(pool|coin)s/[^/]+/forecast")
SECONDS = 10  # `stale` depends on the clock as well.
MAX_BYTES = 64 << 20


class ReplyCache:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._replies = TTLCache[tuple[str, bytes, int], list[Message]](
            MAX_BYTES, SECONDS, getsizeof=_size
        )
        self._next_read: asyncio.Task[int] | None = None
        self._reading = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET" or not CACHED_PATHS.fullmatch(scope["path"]):
            return await self.app(scope, receive, send)
        if not self._next_read:
            self._next_read = asyncio.create_task(
                self._read(scope["state"]["runtime"].database.revision)
            )
        key = (scope["path"], scope["query_string"], await asyncio.shield(self._next_read))

        if (messages := self._replies.get(key)) is None:
            messages = []

            async def keep(message: Message) -> None:
                messages.append(message)

            await self.app(scope, receive, keep)
            if messages[0]["status"] == 200 and _size(messages) < MAX_BYTES:
                self._replies[key] = messages
        for message in messages:
            await send(message)
        return None

    async def _read(self, revision: Callable[[], int]) -> int:
        async with self._reading:
            self._next_read = None  # Later requests must not share this earlier read.
            return await asyncio.to_thread(revision)


def _size(messages: list[Message]) -> int:
    return 1000 + sum(len(each.get("body", b"")) for each in messages)

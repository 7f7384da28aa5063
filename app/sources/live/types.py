"""The connectors' settings and results."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from threading import Event

import pandas as pd

from app.errors import Conflict


class Cancelled(Conflict):
    """`Endpoints.cancelled` was set. The source is not at fault."""

    def __init__(self) -> None:
        super().__init__("The sync was cancelled. Sync again to carry on from the rows stored.")


@dataclass(frozen=True, kw_only=True)
class Endpoints:
    curve_url: str
    curve_api_url: str
    llama_url: str | None = None
    binance_url: str
    rpc_url: str | None = field(default=None, repr=False)  # It holds a key.
    pause_seconds: float
    """The minimum time between two calls to one API, and the base of the retry backoff."""
    cache_seconds: float = 0
    """How long a list of pools is shared, and a failed optional API is left alone."""
    cancelled: Event = field(default_factory=Event, repr=False, compare=False)
    """Once it is set, no further call is made: waits end at once, by raising `Cancelled`."""


@dataclass(frozen=True, eq=False)
class Batch:
    frame: pd.DataFrame
    """Observations, all later than those of earlier batches. It may have no rows."""
    progress: float


@dataclass(frozen=True)
class Finding:
    service: str
    assumption: str
    ok: bool
    detail: str


Result = tuple[str, bool, str]  # The assumption, whether it holds, and the evidence.
Results = Iterator[Result]

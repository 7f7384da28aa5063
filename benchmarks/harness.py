"""What every row shares: its options, a clock with a memory gauge, and the table's lines."""

import math
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import psutil

from benchmarks.peers import CORES

T = TypeVar("T")
GB = 10**9
METHOD = (
    f"Times are wall-clock, on {CORES} cores. Memory is the peak proportional set size (PSS), "
    "summed over a process and all its descendants, so that shared pages count once."
)
HEADER = "| Work | Curvecast | Beside it | Peak memory | Target | Met |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Run:
    data: Path | None
    quick: bool
    out: Path
    scratch: Path
    plain_pools: int | None

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full


@dataclass(frozen=True)
class Line:
    work: str
    ours: str
    beside: str = ""
    memory: str = ""
    target: str = ""
    met: bool | None = None

    def markdown(self, judged: bool) -> str:
        verdict = ("yes" if self.met else "**no**") if judged else "not judged"
        if self.met is None:
            verdict = ""
        cells = (self.work, self.ours, self.beside, self.memory, self.target, verdict)
        return f"| {' | '.join(cells)} |"


@dataclass
class Usage:
    seconds: float = 0.0
    first_bytes: int = 0
    peak_bytes: int = 0

    @property
    def time(self) -> str:
        return duration(self.seconds)

    @property
    def memory(self) -> str:
        return megabytes(self.peak_bytes)


@contextmanager
def measured(*pids: int) -> Iterator[Usage]:
    """The block's time, and the peak memory of these processes and their descendants."""
    gauge = _Gauge(pids)
    usage = Usage(first_bytes=gauge.peak)
    gauge.start()
    started = time.perf_counter()
    try:
        yield usage
    finally:
        usage.seconds = time.perf_counter() - started
        gauge.done.set()
        gauge.join()
        usage.peak_bytes = gauge.peak


class _Gauge(threading.Thread):
    """PSS takes long enough to read to slow the work, so it is read only as RSS sets a record."""

    def __init__(self, pids: Sequence[int]) -> None:
        super().__init__(daemon=True)
        self.done, self.peak = threading.Event(), 0
        self._roots, self._record = [psutil.Process(pid) for pid in pids], 0
        self._find_processes()
        self._sample()

    def run(self) -> None:
        while not self.done.wait(0.05):
            if time.monotonic() > self._found + 0.5:
                self._find_processes()
            self._sample()

    def _find_processes(self) -> None:
        self._found, self._processes = time.monotonic(), [*self._roots]
        for root in self._roots:
            with suppress(psutil.NoSuchProcess):
                self._processes += root.children(recursive=True)

    def _sample(self) -> None:
        if (resident := self._total(lambda each: each.memory_info().rss)) > 1.01 * self._record:
            self._record = resident
            self.peak = max(self.peak, self._total(lambda each: each.memory_full_info().pss))

    def _total(self, read: Callable[[psutil.Process], int]) -> int:
        total = 0
        for process in self._processes:
            with suppress(psutil.NoSuchProcess):
                total += read(process)
        return total


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def duration(seconds: float) -> str:
    return f"{_rounded(seconds)} s" if seconds >= 1 else f"{_rounded(1000 * seconds)} ms"


def typical(seconds: Sequence[float]) -> str:
    return f"{duration(statistics.median(seconds))} (slowest {duration(max(seconds))})"


def times(ratio: float) -> str:
    return f"{_rounded(ratio)} times"


def megabytes(size: int) -> str:
    return f"{size / 10**6:,.0f} MB"


def _rounded(number: float) -> str:
    """Three significant digits, or every digit before the point."""
    return f"{number:,.{max(2 - math.floor(math.log10(number)), 0)}f}"

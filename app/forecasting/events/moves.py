"""Changes in a virtual price that are not yield, found in one pass from the oldest row on.

Later rows can revise a finding: a jump that is undone was a bad reading, and one that repeats was
a harvest. So each move records when it was found and withdrawn, and any past view can be rebuilt.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from app.forecasting.events.harvests import harvests
from app.forecasting.series import DAY, HOUR, YEAR, Floats, Series

MoveKind = Literal["loss", "jump", "bad_reading", "noise"]
NEVER = 2**62

# Sizes are log growth. Real fee bursts and a crypto pool's rebalancing are several times smaller.
SMALLEST_JUMP = 0.0028
SMALLEST_LOSS = 0.002
SUDDEN = 6 * HOUR  # Dense rows can spread one move over several steps.
# Across a gap, a pool may earn this multiple of its recent rate, or else 10% a year.
GAP_FACTOR, GAP_RATE = 3, 0.1 / YEAR
# A move that is undone within either of these was a bad reading.
BAD_SPAN, BAD_ROWS = 3 * DAY, 3
# A price is noise once it has this many moves each way in so many rows, or in a month.
NOISY_ROWS, MOVES_IN_ROWS, MOVES_IN_MONTH = 24, 4, 15
MONTH = 30 * DAY


@dataclass
class Move:
    """Every integer is a row number."""

    kind: MoveKind
    start: int
    """The last sound row before it."""
    end: int
    growth: float
    """The log growth that stands in for the change from `start` to `end`."""
    found: int
    withdrawn: int = NEVER
    calm: int = NEVER
    """For noise, when it was over. Until then it is left as it is, so that intervals show it."""
    last_step: float = np.inf
    """The most of `growth` that may fall in the last step, on which forecasts lean hardest."""

    @property
    def mended_from(self) -> int:
        return self.calm if self.kind == "noise" else self.found

    def spread(self, steps: Floats, series: Series) -> None:
        """Overwrite its steps with `growth`, evenly in time."""
        spans = np.diff(series.times[self.start : self.end + 1])
        own = steps[self.start : self.end]
        own[:] = self.growth * (spans / spans.sum())
        excess = max(own[-1] - self.last_step, 0)
        own[0] += excess
        own[-1] -= excess


def find_moves(series: Series) -> list[Move]:
    """In the order found, which is also the order in which to apply them."""
    scan = _Scan(series)
    # Half the smallest size, since the step that undoes a move may be smaller than the move.
    for row in np.flatnonzero(np.abs(scan.changes) > SMALLEST_LOSS / 2).tolist():
        if row > scan.skip_to:
            scan.visit(row)
    return scan.moves


@dataclass
class _Scan:
    series: Series
    moves: list[Move] = field(default_factory=list)
    rises: list[int] = field(default_factory=list)
    falls: list[int] = field(default_factory=list)
    judged_to: int = 0
    skip_to: int = 0

    def __post_init__(self) -> None:
        self.times, self.logs = self.series.times, self.series.logs
        self.real_steps = np.diff(self.logs)  # Without bad readings.
        self.yield_steps = self.real_steps.copy()  # Without any move.
        self.window_starts = np.searchsorted(self.times, self.times - SUDDEN)
        steps = np.append(0, self.real_steps)
        sudden = self.logs - self.logs[self.window_starts]
        self.changes = np.where(np.abs(sudden) > np.abs(steps), sudden, steps)

    def visit(self, row: int) -> None:
        if undone := self._undone_at(row):
            self._mark_bad(undone.start, row)
            self._judge(undone.start, row)  # What is left may be a real move.
        else:
            start = min(max(int(self.window_starts[row]), self.judged_to), row - 1)
            if not (self._judge(row - 1, row) or (start < row - 1 and self._judge(start, row))):
                return
        (self.rises if self.logs[row] > self.logs[row - 1] else self.falls).append(row)
        self._check_for_noise(row)

    def _undone_at(self, row: int) -> Move | None:
        """The earliest recent move of which `row` takes back more than half."""
        for move in self.moves[-BAD_ROWS:]:
            if move.kind not in ("loss", "jump") or move.withdrawn != NEVER:
                continue
            first = move.start + 1
            if row - first <= BAD_ROWS or self.times[row] - self.times[first] <= BAD_SPAN:
                before, after = self.logs[row - 1 : row + 1] - self.logs[move.start]
                earned = self._mean_rate(move.start) * (self.times[row] - self.times[move.start])
                if min(abs(after), abs(after - earned)) < abs(before) / 2:
                    return move
        return None

    def _mark_bad(self, start: int, row: int) -> None:
        self._withdraw_after(start, row)
        # The growth across it is real, but nothing shows that any burst in it came at its end.
        usual = self._recent_rate(start, 0.5) * (self.times[row] - self.times[row - 1])
        growth = self.logs[row] - self.logs[start]
        self._add(Move("bad_reading", start, row, growth, row, last_step=usual))
        self.real_steps[start:row] = self.yield_steps[start:row]

    def _judge(self, start: int, row: int) -> bool:
        """Record the change between two rows if it is a loss or a jump, and say whether it was."""
        change, span = self.logs[row] - self.logs[start], self.times[row] - self.times[start]
        if -SMALLEST_LOSS <= change <= SMALLEST_JUMP and not self._goes_on(start, change, span):
            return False
        if change > 0:
            earned = max(GAP_FACTOR * self._mean_rate(start), GAP_RATE) * span
            if change <= earned or self._is_harvest(row, change):
                self.judged_to = row
                return False
        usual = self._recent_rate(start, 0) * span  # The lowest, so that a move raises no rate.
        self._add(Move("jump" if change > 0 else "loss", start, row, usual, row))
        return True

    def _goes_on(self, start: int, change: float, span: int) -> bool:
        """Whether a small change carries on the move before it, at the pace of a move."""
        follows = bool(self.moves) and self.moves[-1].end == start
        kind = "jump" if change > 0 else "loss"
        return (
            follows and self.moves[-1].kind == kind and abs(change) / span > SMALLEST_LOSS / SUDDEN
        )

    def _is_harvest(self, row: int, size: float) -> bool:
        """If so, the harvests before it stop being jumps."""
        regular = harvests(self.times[: row + 1], self.real_steps[: row - 1], size)
        for move in self.moves if regular else ():
            if move.kind == "jump" and move.end in regular and move.withdrawn == NEVER:
                move.withdrawn = row
                self.yield_steps[move.start : move.end] = self.real_steps[move.start : move.end]
        return bool(regular)

    def _check_for_noise(self, row: int) -> None:
        month_ago = int(np.searchsorted(self.times, self.times[row] - MONTH))
        for count, since in ((MOVES_IN_ROWS, row - NOISY_ROWS), (MOVES_IN_MONTH, month_ago)):
            if all(
                len(rows) >= count and rows[-count] > since for rows in (self.rises, self.falls)
            ):
                first = next(each for each in self.moves if each.end > since)
                return self._mark_noise(first.start, row)
        return None

    def _mark_noise(self, start: int, row: int) -> None:
        """It lasts until the price has gone a month without a large fall."""
        falls = self.times[row:][self.changes[row:] < -SMALLEST_LOSS]
        falls = np.append(self.times[row], falls)
        last = falls[np.argmax(np.diff(falls, append=NEVER) > MONTH)]
        calm = int(np.searchsorted(self.times, last + MONTH, side="right"))
        large = np.flatnonzero(np.abs(self.changes[row:calm]) > SMALLEST_LOSS)
        end = row + int(large.max(initial=0))
        usual = self._recent_rate(start, 0) * (self.times[end] - self.times[start])
        self._withdraw_after(start, row)
        self._add(Move("noise", start, end, usual, row, calm=calm))
        self.real_steps[start:end] = self.yield_steps[start:end]
        self.rises, self.falls, self.skip_to = [], [], calm - 1

    def _add(self, move: Move) -> None:
        self.moves.append(move)
        move.spread(self.yield_steps, self.series)
        self.judged_to = move.end

    def _withdraw_after(self, start: int, row: int) -> None:
        for move in reversed(self.moves):
            if move.end <= start:
                break
            move.withdrawn = min(move.withdrawn, row)

    def _mean_rate(self, row: int) -> float:
        """Yield per microsecond over the month before a row."""
        first = max(int(np.searchsorted(self.times, self.times[row] - MONTH)) - 1, 0)
        return self.yield_steps[first:row].sum() / max(self.times[row] - self.times[first], 1)

    def _recent_rate(self, row: int, quantile: float) -> float:
        """Of the steps in the week before a row."""
        first = max(int(np.searchsorted(self.times, self.times[row] - 7 * DAY)) - 1, 0)
        rates = self.yield_steps[first:row] / np.diff(self.times[first : row + 1])
        return max(float(np.quantile(rates, quantile)), 0) if len(rates) else 0

"""Changes in a virtual price that are not yield, found in one pass from the oldest row on.

Later rows can revise a finding: a jump that is undone was a bad reading, and one that repeats was
a harvest. So each move records when it was found and withdrawn, and any past view can be rebuilt.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from app.forecasting.arrays import Floats
from app.forecasting.data.series import Series
from app.forecasting.events.harvests import harvests
from app.forecasting.events.small_spikes import find_spikes
from app.times import DAY, HOUR, YEAR

MoveKind = Literal["loss", "jump", "bad_reading", "noise", "gap"]
"""A `gap` is no event: it is growth across a gap, too far above the pool's rate to be projected."""
NEVER = 2**62

# Sizes are log growth. Real fee bursts and a crypto pool's rebalancing are several times smaller.
SMALLEST_JUMP = 0.0029
SMALLEST_LOSS = 0.002
SUDDEN = 6 * HOUR  # Dense rows can spread one move over several steps.
# Across a gap, a pool may earn this multiple of its recent rate, or else 10% a year.
GAP_FACTOR, GAP_RATE = 3, 0.1 / YEAR
GAP_STEPS, GAP_EXCESS = 3, 1.15  # A gap is this many usual steps; its rate may be this much higher.
# A move that is undone within either of these was a bad reading.
BAD_SPAN, BAD_ROWS = 3 * DAY, 3
# A price is noise once it has this many moves each way in so many rows, or in a month.
NOISY_ROWS, MOVES_IN_ROWS, MOVES_IN_MONTH = 24, 4, 15
MONTH = 30 * DAY
RECENT_STEPS, LOW_QUANTILE = 8, 0.4


@dataclass
class Move:
    """`start`, `end`, `found`, `withdrawn` and `calm` are row numbers, or `NEVER`."""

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
    """The most of `growth` that may fall in the last step, which affects forecasts most."""

    @property
    def cleaned_from(self) -> int:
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
    large = np.flatnonzero(np.abs(scan.changes) > SMALLEST_LOSS / 2).tolist()
    for row in sorted({*large, *scan.spikes}):
        if row >= scan.noisy_until:
            scan.visit(row)
    return scan.moves


@dataclass
class _Scan:
    series: Series
    moves: list[Move] = field(default_factory=list)
    rises: list[int] = field(default_factory=list)
    falls: list[int] = field(default_factory=list)
    judged_to: int = 0
    """The end of the newest move or harvest. The next move starts no earlier."""
    noisy_until: int = 0

    def __post_init__(self) -> None:
        self.times, self.logs = self.series.times, self.series.logs
        self.real_steps = np.diff(self.logs)  # Without bad readings.
        self.yield_steps = self.real_steps.copy()  # Without any move.
        self.spikes = find_spikes(self.real_steps, BAD_ROWS, SMALLEST_LOSS)
        self.window_starts = np.searchsorted(self.times, self.times - SUDDEN)
        steps = np.append(0, self.real_steps)
        sudden = self.logs - self.logs[self.window_starts]
        self.changes = np.where(np.abs(sudden) > np.abs(steps), sudden, steps)

    def visit(self, row: int) -> None:
        if (undone := self._undone_at(row)) is not None:
            self._mark_bad(undone, row)
            self._judge(undone, row)  # What is left may be a real move.
            self._count(row)
        elif self._is_lone_spike(row):
            self._mark_bad(self.spikes[row], row)
        else:
            start = min(max(int(self.window_starts[row]), self.judged_to), row - 1)
            if self._judge(row - 1, row) or (start < row - 1 and self._judge(start, row)):
                self._count(row)

    def _is_lone_spike(self, row: int) -> bool:
        """Frequent small spikes are measurement noise, which the models can smooth."""
        if self.spikes.get(row, -1) < self.judged_to:
            return False
        few = len(self.moves) < MOVES_IN_MONTH
        return few or self.times[row] - self.times[self.moves[-MOVES_IN_MONTH].end] > MONTH

    def _undone_at(self, row: int) -> int | None:
        """The start of the earliest recent move of which `row` takes back more than half."""
        step = self.logs[row] - self.logs[row - 1]
        for move in self.moves[-BAD_ROWS:]:
            first = move.start + 1
            recent = row - first <= BAD_ROWS or self.times[row] - self.times[first] <= BAD_SPAN
            if move.kind not in ("loss", "jump") or move.withdrawn != NEVER or not recent:
                continue
            away = self.logs[row - 1] - self.logs[move.start]
            earned = self._mean_rate(move.start) * (self.times[row] - self.times[move.start])
            left = min(abs(away + step), abs(away + step - earned))
            if away * step >= 0 or left >= abs(away) / 2:
                continue
            # A harvest may offset a real loss, but is unlikely to match it closely.
            if left < abs(away) / 10 or step < 0 or not self._harvests(row, step):
                return move.start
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
        kind: MoveKind = "jump" if change > 0 else "loss"
        continued = bool(self.moves) and (self.moves[-1].end, self.moves[-1].kind) == (start, kind)
        fast = abs(change) / span > SMALLEST_LOSS / SUDDEN
        if -SMALLEST_LOSS <= change <= SMALLEST_JUMP and not (continued and fast):
            return False
        if change > 0 and (self._accrued(start, row) or self._is_harvest(row, change)):
            self.judged_to = row
            return False
        # A low estimate, so that a move raises no rate: lowest where one step is a whole day.
        usual = self._recent_rate(start, LOW_QUANTILE * max(1 - span / DAY, 0)) * span
        self._add(Move(kind, start, row, usual, row))
        return True

    def _accrued(self, start: int, row: int) -> bool:
        """Whether a rise could have been earned in the time that it took."""
        change, span = self.logs[row] - self.logs[start], self.times[row] - self.times[start]
        earned = self._mean_rate(start) * span
        if change > max(GAP_FACTOR * earned, GAP_RATE * span):
            return False
        is_gap = span > GAP_STEPS * self.series.spacing_at(self.times[start : start + 1])[0]
        if is_gap and change > GAP_EXCESS * earned and self.times[start] - self.times[0] >= 7 * DAY:
            self._add(Move("gap", start, row, max(earned, 0), row))
        return True

    def _is_harvest(self, row: int, size: float) -> bool:
        """If it is one, the earlier harvests that were taken for jumps are withdrawn."""
        regular = self._harvests(row, size)
        for move in self.moves if regular else ():
            if move.kind == "jump" and move.end in regular and move.withdrawn == NEVER:
                move.withdrawn = row
                self.yield_steps[move.start : move.end] = self.real_steps[move.start : move.end]
        return bool(regular)

    def _harvests(self, row: int, size: float) -> list[int]:
        return harvests(self.times[: row + 1], self.real_steps[: row - 1], size)

    def _count(self, row: int) -> None:
        """Note a move's direction, and whether the price has become noise."""
        (self.rises if self.logs[row] > self.logs[row - 1] else self.falls).append(row)
        month_ago = int(np.searchsorted(self.times, self.times[row] - MONTH))
        for count, since in ((MOVES_IN_ROWS, row - NOISY_ROWS), (MOVES_IN_MONTH, month_ago)):
            if all(
                len(each) >= count and each[-count] > since for each in (self.rises, self.falls)
            ):
                self._mark_noise(next(each.start for each in self.moves if each.end > since), row)
                break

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
        self.rises, self.falls, self.noisy_until = [], [], calm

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
        """A quantile of the rates in the last few steps before a row."""
        first = max(row - RECENT_STEPS, 0)
        rates = self.yield_steps[first:row] / np.diff(self.times[first : row + 1])
        return max(float(np.quantile(rates, quantile)), 0) if len(rates) else 0

"""Models that misbehave. The tests install them as any other package would: by entry point."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np

from app.forecasting.models.base import Model, Rule

HOLD, TRAINER = "hold", "trainer.pid"
"""Files in a worker's working directory."""


class Patient(Model):
    """Learns a seeded constant, but not while its worker's folder has the file `hold`."""

    def fit(self, rows, validation=None):
        _announce()
        time.sleep(0.2)
        while Path(HOLD).exists():
            time.sleep(0.05)
        self.level = np.random.default_rng(self.seed).choice(rows.target, 50).mean()

    def predict(self, rows):
        return np.full(len(rows), self.level)

    def save(self):
        return {"level": self.level.tobytes()}

    def load(self, files):
        self.level = np.frombuffer(files["level"])[0]


class Stuck(Patient):
    """Hangs in C without releasing the GIL, so that no other thread of its worker runs."""

    def fit(self, rows, validation=None):
        _announce()
        ctypes.PyDLL(None).sleep(3600)


class Greedy(Patient):
    def fit(self, rows, validation=None):
        self.hoard = np.ones(600 << 20, np.uint8)
        time.sleep(3600)


class Unstorable(Patient):
    """Fails with a message that no database takes as text."""

    def fit(self, rows, validation=None):
        raise ValueError("half a character: \udc80")


class Peeking(Rule):
    def predict(self, rows):
        return np.nan_to_num(rows.target)


class Smoothed(Rule):
    """Averages each row's last day with the next row's, which is its target."""

    def predict(self, rows):
        days = rows.past(1)[:, 0]
        return (days + np.append(days[1:], days[-1])) / 2


class Prescient(Rule):
    def predict(self, rows):
        ahead = rows.each_series(lambda series, at: series.growth(at + rows.horizon, rows.horizon))
        return rows.from_growth(ahead)


class Elephant(Rule):
    """Forecasts growth only if it can see 120 days back."""

    def predict(self, rows):
        return rows.from_growth(1e-4 * np.isfinite(rows.past(120)).all(axis=1))


def _announce():
    draft = Path(f"{TRAINER}.{os.getpid()}")
    draft.write_text(str(os.getpid()))
    draft.rename(TRAINER)

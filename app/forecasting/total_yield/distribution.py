"""The distribution of total yield around a forecast: its interval, and the chance of any outcome.

A month ahead, a pool has too few independent errors for quantiles of its own. So the square root
of growth is taken to follow Student's t with two degrees of freedom, stretched above the median.
Its width starts from the rule's usual error, and moves towards what the model's own errors show.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats, Mask
from app.forecasting.data.predictions import Predictions

UPPER_STRETCH = 2  # Bursts and new rewards make the upper tail the longer one.
MATCHED_SHARE = 0.8  # The width is matched to this quantile of the sizes of past errors,
RECENT_ERRORS = 500  # over this many at most.
PRIOR_ERRORS = 10  # With this many errors that do not overlap, they count as much as the rule.
LEAST_FACTOR = 0.5  # A calm past says little about a part that is new.


@dataclass(frozen=True, eq=False)
class Distribution:
    """One for each row of predictions. `centre` and `width` are square roots of log growth."""

    centre: Floats
    width: Floats
    may_lose: Mask

    @classmethod
    def of(cls, past: Predictions, rows: Predictions) -> Self:
        """From the errors in `past`, in order of `known_at`, that were known at each origin."""
        known = np.searchsorted(past["known_at"], rows["origin"], side="right")
        width = _prior_width(rows) * _width_factors(past)[known]
        return cls(_root(rows["forecast"]), width, rows["may_lose"])

    def quantile(self, share: float) -> Floats:
        root = self.centre + self.width * _t_quantile(share) * (UPPER_STRETCH if share > 0.5 else 1)
        growth = root * np.abs(root)
        return np.where(self.may_lose, growth, np.maximum(growth, 0))

    def chance_below(self, growth: Floats) -> Floats:
        score = _score(_root(growth) - self.centre, self.width)
        chance = 0.5 + score / (2 * np.sqrt(2 + score**2))
        return np.where(self.may_lose | (growth > 0), chance, 0)


def _width_factors(past: Predictions) -> Floats:
    """What the first n errors make of the prior width, for each n from 0."""
    sizes = np.abs(_score(_root(past["actual"]) - _root(past["forecast"]), _prior_width(past)))
    seen = pd.Series(sizes).rolling(RECENT_ERRORS, min_periods=1).quantile(MATCHED_SHARE)
    factors = np.maximum(seen.to_numpy() / _t_quantile(0.5 + MATCHED_SHARE / 2), LEAST_FACTOR)
    steps = np.diff(past["origin"], prepend=-np.inf)
    count = np.minimum(steps / (past["known_at"] - past["origin"]), 1).cumsum()
    return np.append(1, factors ** (count / (count + PRIOR_ERRORS)))


def _prior_width(rows: Predictions) -> Floats:
    size = np.abs(rows["forecast"])
    return rows["spread"] / (np.sqrt(size + rows["spread"]) + np.sqrt(size))


def _score(error: Floats, width: Floats) -> Floats:
    return error / width / np.where(error > 0, UPPER_STRETCH, 1)


def _root(growth: Floats) -> Floats:
    return np.sign(growth) * np.sqrt(np.abs(growth))


def _t_quantile(share: float) -> float:
    return (2 * share - 1) / (2 * share * (1 - share)) ** 0.5

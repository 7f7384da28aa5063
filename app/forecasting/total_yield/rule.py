"""The rule for total yield: each part is forecast in its own way. It needs no training."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from app.forecasting.arrays import Floats, Ints, Mask, known_mean, known_median
from app.forecasting.data.series import Series
from app.forecasting.features.scale import AGO, DAYS
from app.forecasting.total_yield.base_yield import BaseRate, base_rate, with_smoother
from app.forecasting.total_yield.index import PARTS, Part, YieldIndex
from app.forecasting.total_yield.outliers import rate_limit
from app.forecasting.total_yield.rewards import reward_rate
from app.times import DAY, YEAR

# The usual error is a share of each part's daily deviation, which goes as a power of the days
# ahead: bursts of fees even out, and the other parts wander. The total drifts too.
BASE_ERROR, OTHER_ERROR, ERROR_POWER = 0.5, 0.25, 0.25
DAILY_DRIFT = 0.003
STAKING_RISE = 2  # At most, from today's quote: a yield that has stopped is not carried on.
UNSEEN_DEVIATION = 0.3  # Of the part's rate, for each day that its history lacks.
LARGEST_DEVIATION = 3  # Of the total rate, so that one outlier does not set the error.
SMALLEST_ERROR, ROUNDING = 1e-5, 1e-9  # Yearly rates.


@dataclass(frozen=True, eq=False)
class YieldRule:
    """Its public figures are log growth over the horizon, at each origin."""

    index: YieldIndex
    origins: Ints
    horizon: int

    @staticmethod
    def of(series: Series, origins: Ints, horizon: int) -> "YieldRule":
        assert isinstance(series, YieldIndex)
        return _shared(series, origins.tobytes(), horizon)

    @cached_property
    def today(self) -> dict[Part, Floats]:
        """If today's rates held. A part is NaN here, and so below, where it is not known."""
        return {part: rate * self._years for part, rate in self.index.today(self.origins).items()}

    @cached_property
    def medians(self) -> dict[Part, Floats]:
        rates, days = self._rates.copy(), self._days["base"]
        rates["base"] = with_smoother(self.index, days, self.origins, self.horizon, rates["base"])
        return {part: each * self._years for part, each in rates.items()}

    @cached_property
    def means(self) -> dict[Part, Floats]:
        median, (_, bursts, harvest) = self.medians["base"], self._base
        base = np.where(np.isnan(harvest), median + bursts * self._years, harvest * self._years)
        return self.medians | {"base": np.where(np.isnan(median), np.nan, base)}

    @property
    def median(self) -> Floats:
        return total(self.medians)

    @cached_property
    def spread(self) -> Floats:
        """The usual size of the error. It is above 0."""
        ahead, size = self.horizon / DAY, np.abs(total(self._rates))
        error = SMALLEST_ERROR + DAILY_DRIFT * ahead * size
        for part, rate in self._rates.items():
            days = self._days[part]
            deviations = np.where(
                np.isnan(days),
                UNSEEN_DEVIATION * np.abs(rate[:, None]),
                np.minimum(np.abs(days - rate[:, None]), LARGEST_DEVIATION * size[:, None] + 1e-3),
            )
            share = BASE_ERROR / ahead**ERROR_POWER
            share = share if part == "base" else OTHER_ERROR * ahead**ERROR_POWER
            error += share * np.nan_to_num(known_mean(deviations, 1 / (AGO + ahead / 4)))
        return error * self._years

    @cached_property
    def may_lose(self) -> Mask:
        """Whether a part was lately negative. Otherwise no forecast or bound is."""
        index = self.index
        negative = (np.array([*index.rates.values()]) < -ROUNDING).any(axis=0)
        latest = index.last_known(np.where(negative, index.times, np.nan), self.origins)
        return self.origins - latest <= DAYS * DAY

    @property
    def _years(self) -> float:
        return self.horizon / YEAR

    @cached_property
    def _days(self) -> dict[Part, Floats]:
        index = self.index
        return {part: index.known_days(index.rates[part], self.origins, DAYS) for part in PARTS}

    @cached_property
    def _base(self) -> BaseRate:
        return base_rate(self.index, self._days["base"], self.origins, self.horizon)

    @cached_property
    def _rates(self) -> dict[Part, Floats]:
        staking, rewards = self._days["staking"], self._days["rewards"]
        today = np.abs(self.today["staking"]) / self._years
        staking_limit = np.minimum(rate_limit(staking), STAKING_RISE * today)
        rates: dict[Part, Floats] = {
            "base": self._base.median,
            "staking": np.minimum(known_median(staking[:, -7:]), staking_limit),
            "rewards": reward_rate(self.index, rewards, self.origins, self.horizon),
        }
        return {part: np.where(np.isnan(self.today[part]), np.nan, rates[part]) for part in PARTS}


@lru_cache(2)  # A forecast asks for its own origin, and for a replay's, several times each.
def _shared(index: YieldIndex, origins: bytes, horizon: int) -> YieldRule:
    return YieldRule(index, np.frombuffer(origins, np.int64), horizon)


def total(parts: dict[Part, Floats]) -> Floats:
    """Of the parts that are known."""
    return np.nansum([*parts.values()], axis=0)

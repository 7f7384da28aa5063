"""Made-up yield histories, and the forecasts that would be served or tested on them."""

import numpy as np
import pandas as pd

from app.forecasting.data.design import Design
from app.forecasting.evaluation.scores import Run, leaderboard_rows, score_series
from app.forecasting.forecast import Component, Forecaster, forecast_newest
from app.forecasting.spec import Spec
from app.forecasting.targets import TOTAL_YIELD
from app.forecasting.total_yield.index import YieldIndex
from app.forecasting.training.fitted import Fitted
from app.forecasting.training.local_models import evaluate
from app.times import DAY, WEEK, YEAR

THURSDAY = 2_800 * WEEK


def history(days, start=THURSDAY, **columns):
    """A row on each of `days`, which may be a count. Without a `value`, it holds only quotes."""
    times = start + DAY * (np.arange(days) if isinstance(days, int) else np.array(days))
    frame = pd.DataFrame({"value": np.nan, **columns}, index=range(len(times)), dtype=float)
    return frame.assign(time=times.astype(np.int64))


def price_at(rate, days):
    return np.exp(rate * np.arange(days) / 365)


def simulated(seed, days):
    """Bursty fees, and rewards that are voted on each week and shared among a wandering TVL."""
    random = np.random.default_rng(seed)
    tvl = np.exp(random.normal(0, 0.03, days).cumsum())
    votes = np.exp(random.normal(0, 0.2, days // 7 + 1).cumsum())[np.arange(days) // 7]
    fees = random.lognormal(0.5, 0.8, days)
    return history(days, base_apy_pct=fees / tvl, reward_apr_pct=3 * votes / tvl, tvl=1e6 * tvl)


def index_of(frame):
    return YieldIndex.from_frame("pool", TOTAL_YIELD, frame)


def design_of(frame, days, **overrides):
    return Design.of(index_of(frame), Spec(TOTAL_YIELD, round(days * DAY), overrides=overrides))


def served(frame, days, model="smoothing", past=None):
    """The forecast from the newest row, and its breakdown."""
    design = design_of(frame, days)

    def forecaster(name, past=None):
        medians = Fitted.train(name, {}, []).growth(design.at_newest())
        return Forecaster([name], [Component(name, 1, medians=medians)], past)

    return forecast_newest(design, forecaster(model, past), forecaster(design.spec.reference))


def rate(growth, days):
    return growth * YEAR / (days * DAY)


def benchmarked(design, models=("smoothing",)):
    """Each model's predictions, and its score."""
    names = dict.fromkeys([design.spec.reference, *models])
    folds = {name: evaluate(name, {}, design, 0, 1) for name in names}
    scores = score_series(design, [Run(n, each.predictions, [each]) for n, each in folds.items()])
    return {each.model: (folds[each.model].predictions, each) for each in scores}


def board(*series):
    """The leaderboard's rows by model, from what `benchmarked` gave for each series."""
    scores = [score for each in series for _, score in each.values()]
    return {row["model"]: row for row in leaderboard_rows(scores)}

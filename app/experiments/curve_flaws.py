"""The two ways in which the Curve paper's code departs from its text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.errors import Invalid
from app.experiments.runs import NO_FLAW, Variants, run_models
from app.forecasting.data.design import Design
from app.forecasting.data.folds import MIN_ORIGINS
from app.forecasting.data.series import Series
from app.forecasting.evaluation.scores import Score, score_series
from app.forecasting.features.curve_paper import WINDOW_HOURS
from app.forecasting.features.indicators import calendar
from app.forecasting.models.registry import BASELINES, with_implied
from app.forecasting.protocols.base import Columns
from app.forecasting.protocols.curve_paper import CURVE_PAPER
from app.forecasting.spec import Spec
from app.forecasting.targets import VIRTUAL_PRICE
from app.times import DAY, HOUR

SPEC = Spec(VIRTUAL_PRICE, DAY, CURVE_PAPER)
SEE_NEWEST_ROW = ("random_forest", "xgboost", *BASELINES)
IN_ROWS, EARLY, BOTH = "counted in rows", "one row early", "both"
WARM_UP_ROWS = max(WINDOW_HOURS)  # The authors drop each row whose longest window is not full.
MIN_ROWS = WARM_UP_ROWS + 2 * (SPEC.horizon_hours + MIN_ORIGINS)


def measure(series: Series, seeds: Sequence[int], models: Sequence[str]) -> Variants:
    in_rows = counted_in_rows(series)
    sound, early = _on_time_and_early(Design.of(series, SPEC), models, seeds)
    counted, both = _on_time_and_early(in_rows, models, seeds)
    return {NO_FLAW: sound, IN_ROWS: counted, EARLY: early, BOTH: both}


def counted_in_rows(series: Series) -> Design:
    """Lags, windows and the horizon count rows, by a clock on which each row takes an hour."""
    if len(series.times) < MIN_ROWS:
        raise Invalid(
            f"{series.name} was skipped: windows of {WARM_UP_ROWS} rows need a series of "
            f"{MIN_ROWS}, and it has {len(series.times)}. Add more history."
        )
    hourly = replace(series, times=series.times[0] + HOUR * np.arange(len(series.times)))
    spec = replace(SPEC, overrides={"warm_up_days": WARM_UP_ROWS * HOUR // DAY})
    design = Design.of(hourly, spec)
    return _with_columns(design, design.columns | calendar(series.times))


def one_row_early(design: Design) -> Design:
    """Each row keeps its label, but has the features of the row before."""
    earlier = {name: np.append(np.nan, column[:-1]) for name, column in design.columns.items()}
    return _with_columns(design, earlier)


def _on_time_and_early(
    design: Design, models: Sequence[str], seeds: Sequence[int]
) -> tuple[list[Score], list[Score]]:
    runs = run_models(design, with_implied(models), seeds)
    spared = [each for each in runs if each.model in SEE_NEWEST_ROW]
    others = [each for each in models if each not in SEE_NEWEST_ROW]
    early = run_models(one_row_early(design), others, seeds)
    return score_series(design, runs), score_series(design, spared + early)


def _with_columns(design: Design, columns: Columns) -> Design:
    changed = replace(design)
    vars(changed)["columns"] = columns  # Where the design caches its features.
    return changed

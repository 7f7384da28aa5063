"""DataFrames in and DataFrames out, with no server and nothing in the working directory."""

from dataclasses import replace
from typing import Any

import pandas as pd

from app.client.api import Json, NoResults
from app.client.frame_covariates import CovariateChoice, Covariates
from app.client.frame_models import ModelChoice, Models
from app.client.frame_session import frame_session, in_python_words
from app.client.results.results import Results, first
from app.errors import Problem
from app.forecasting.intervals import DEFAULT_LEVEL
from app.forecasting.models.registry import DEFAULT_MODEL, DEFAULT_MODELS
from app.forecasting.protocols import ProtocolName
from app.forecasting.targets import TOTAL_YIELD, Kind, TargetName
from app.services.forecasts.ranking import as_table


def benchmark(
    data: pd.DataFrame,
    models: Models = DEFAULT_MODELS,
    *,
    kind: Kind = "pool",
    target: TargetName | None = None,
    protocol: ProtocolName = "standard",
    horizon_hours: int = 24,
    covariates: Covariates = None,
    test_share: float | None = None,
    folds: int | None = None,
    seed: int = 0,
    repeats: int = 1,
    tune: bool | int = False,
    importance: bool = False,
    reference: str | None = None,
    level: float = DEFAULT_LEVEL,
    boost: float = 1,
    simulated: bool = False,
    **reading: Any,
) -> Results:
    """Train and test `models` beside the baselines, and forecast with them.

    A model is a name, a variant such as `{"model": "xgboost", "settings": {"trees": 200}}`, a
    scikit-learn regressor or a `Model`. In a dict of them, each key is a label.

    `data` has a column of times, a column of prices and, for several series, a column that names
    each row's: `unique_id, ds, y` is one such layout. `reading` overrides how it is understood,
    as in `value_column="close"`. `covariates` names further columns or series of `data`, or holds
    outside series, as in `{"eth": prices}`. Bad input raises `Problem`. If only some of the work
    fails, this warns, and `failures` says why.
    """
    chosen, inputs = ModelChoice.of(models), CovariateChoice.of(covariates)
    names, reference = chosen.names, reference and chosen.name_of(reference)
    request = {"protocol": protocol, "test_share": test_share, "folds": folds, "seed": seed}
    query = {"target": target, "horizon_hours": horizon_hours, "level": level, "boost": boost}
    with frame_session(data, kind, simulated, reading, query, chosen, inputs) as session:
        session.train(
            covariates=inputs.request, repeats=repeats, tune=tune, importance=importance, **request
        )
        found = Results.read(session.client, session.id, reference)
        return replace(
            chosen.relabel(found),
            scores=session.labelled(found.scores),
            predictions=session.predictions(),
            forecasts=session.forecasts(names),
            failures=session.failed(),
        )


def forecast(
    data: pd.DataFrame,
    model: Models = DEFAULT_MODEL,
    *,
    kind: Kind = "pool",
    target: TargetName | None = None,
    horizon_hours: int = 24,
    covariates: Covariates = None,
    seed: int = 0,
    level: float = DEFAULT_LEVEL,
    boost: float = 1,
    simulated: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """One row per series: its price, or total yield, `horizon_hours` after its newest observation.

    `data`, `covariates` and `reading` are as for `benchmark`. `model="gru,lstm"` averages several
    models. Each is tested first, which gives the interval and the `skill`. A series that fails is
    left out, with a warning.
    """
    query = {"target": target, "horizon_hours": horizon_hours, "level": level, "boost": boost}
    chosen, inputs = ModelChoice.of(model), CovariateChoice.of(covariates)
    average = ",".join(chosen.names)
    with frame_session(data, kind, simulated, reading, query, chosen, inputs) as session:
        try:
            session.train(covariates=inputs.request, seed=seed)
        except NoResults:  # A month ahead takes months to test, which a new pool does not have.
            if (target, average) != (TOTAL_YIELD.name, DEFAULT_MODEL):
                raise
        forecasts = session.forecasts([average])
        failures = session.failed()
    if forecasts.empty:
        raise Problem(f"No series could be forecast. {failures['reason'].iloc[0]}")
    return forecasts


def rank(
    data: pd.DataFrame,
    *,
    target: TargetName | None = None,
    horizon_hours: int = 24,
    level: float = DEFAULT_LEVEL,
    boost: float = 1,
    denomination: str | None = None,
    min_tvl: float | None = None,
    include_flagged: bool = False,
    simulated: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """The pools by expected APY, best first. Nothing is trained, so the forecasts are untested.

    `data` and `reading` are as for `benchmark`. The pools that are left out come last, with no
    `rank` and with their `reason`.
    """
    query = {"target": target, "horizon_hours": horizon_hours, "level": level, "boost": boost}
    with frame_session(data, "pool", simulated, reading, query) as session:
        filters: Json = {"denomination": denomination, "min_tvl": min_tvl}
        filters["include_flagged"] = include_flagged
        ranked = session.client.get("/forecasts", **query, **filters)
        table = as_table(ranked | {"unranked": in_python_words(ranked["unranked"])})
        return first(session.labelled(table.rename(columns={"name": "series"}), "as_of"), "rank")

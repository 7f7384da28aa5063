"""Everything that follows from a series' rows, brought up to date when they change."""

from collections import defaultdict

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.forecasting.health import summarise
from app.forecasting.metrics import finite
from app.forecasting.series import HOUR, Series
from app.store import forecasts, series
from app.store.database import Record, revise


def refresh(connection: Connection, record: Record, frame: pd.DataFrame, revised: bool) -> None:
    """`frame` is the whole series, perhaps empty. `revised` if stored rows changed or went."""
    facts = {
        "observations": len(frame),
        "first": None,
        "last": None,
        "spacing": None,
        "summary": {},
    }
    if len(frame):
        whole = Series.from_frame(record.name, record.kind, frame)
        first, last = whole.times[[0, -1]].tolist()
        facts |= {"first": first, "last": last, "spacing": whole.spacing}
        facts["summary"] = summarise(whole)
        _score_forecasts(connection, record.id, whole, since=0)
    series.change(connection, record.id, version=record.version + 1, **facts)
    revise(connection)


def _score_forecasts(connection: Connection, series_id: int, whole: Series, since: int) -> None:
    """Fill in what happened, for each served forecast that the new rows may bear on."""
    by_horizon = defaultdict(list)
    for each in forecasts.to_score(connection, series_id, since):
        by_horizon[each.horizon_hours * HOUR].append(each)
    for horizon, served in by_horizon.items():
        growth, _ = whole.outcomes(np.array([each.as_of for each in served]), horizon)
        actuals = {each.id: finite(actual) for each, actual in zip(served, growth, strict=True)}
        forecasts.score(connection, actuals)

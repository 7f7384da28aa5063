"""DataFrames in and DataFrames out, with no server and nothing in the working directory."""

import io
import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd
from pydantic import ValidationError

from app.client.api import Client, Json
from app.client.local import local_settings, scratch
from app.client.paths import series_path
from app.errors import Invalid, Problem
from app.forecasting.intervals import DEFAULT_LEVEL
from app.forecasting.models.registry import DEFAULT_MODEL, DEFAULT_MODELS, checked_names
from app.forecasting.protocols import ProtocolName
from app.forecasting.targets import Kind
from app.schemas.benchmarks import Failure
from app.schemas.forecasts import ForecastQuery, ForecastReply
from app.services.series.lookup import normalised
from app.sources.files import ReadOptions, read_frame

UNNAMED = "series"
FORECAST_COLUMNS = [
    "series",
    *(name for name in ForecastReply.model_fields if name not in ("name", "kind", "benchmark")),
]


@dataclass(frozen=True, eq=False)
class Results:
    """What `benchmark` found. Each frame's `series` column has your own labels."""

    leaderboard: pd.DataFrame
    """One row per model, the baselines included, best first."""
    scores: pd.DataFrame
    """The same measures for each series and model."""
    predictions: pd.DataFrame
    """Every test prediction as prices, with its interval."""
    forecasts: pd.DataFrame
    """From the newest observation, for each series and each model that you asked for."""
    failures: pd.DataFrame
    """Each model that did not finish on a series, and why."""
    unit: str
    """Of the errors in `leaderboard` and `scores`."""


def benchmark(
    data: pd.DataFrame,
    models: str | Sequence[str] = DEFAULT_MODELS,
    *,
    kind: Kind = "pool",
    protocol: ProtocolName = "standard",
    horizon_hours: int = 24,
    folds: int | None = None,
    seed: int = 0,
    repeats: int = 1,
    tune: bool | int = False,
    level: float = DEFAULT_LEVEL,
    simulated: bool = False,
    **reading: Any,
) -> Results:
    """Train and test `models` beside the baselines, and forecast with them.

    `data` has a column of times, a column of prices and, for several series, a column that names
    each row's: `unique_id, ds, y` is one such layout. `reading` overrides how it is understood,
    as in `value_column="close"`. Bad input raises `Problem`. If only some of the work fails, this
    warns, and `failures` says why.
    """
    names = checked_names(models.split(",") if isinstance(models, str) else models)
    request = {"protocol": protocol, "horizon_hours": horizon_hours, "folds": folds, "seed": seed}
    with _session(data, kind, level, simulated, reading) as session:
        session.train(models=names, repeats=repeats, tune=tune, **request)
        board = session.client.get("/leaderboard", benchmark=session.id)
        return Results(
            leaderboard=_ranks_first(pd.DataFrame(board["rows"]).drop(columns="settings")),
            scores=session.labelled(pd.DataFrame(session.scores)),
            predictions=session.predictions(),
            forecasts=session.forecasts(names),
            failures=session.failed(),
            unit=board["unit"],
        )


def forecast(
    data: pd.DataFrame,
    model: str = DEFAULT_MODEL,
    *,
    kind: Kind = "pool",
    horizon_hours: int = 24,
    seed: int = 0,
    level: float = DEFAULT_LEVEL,
    simulated: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """One row per series: its price `horizon_hours` after its newest observation.

    `data` and `reading` are as for `benchmark`. `model="gru,lstm"` averages several models. Each
    is tested first, which gives the interval and the `skill`. A series that fails is left out,
    with a warning.
    """
    with _session(data, kind, level, simulated, reading) as session:
        session.train(models=model.split(","), horizon_hours=horizon_hours, seed=seed)
        forecasts = session.forecasts([model])
        failures = session.failed()
    if forecasts.empty:
        raise Problem(f"No series could be forecast. {failures['reason'].iloc[0]}")
    return forecasts


@dataclass
class _Session:
    """One benchmark on a database of its own."""

    client: Client
    kind: Kind
    level: float
    labels: dict[str, Hashable]
    """The caller's label for each stored name."""

    def train(self, **request: Any) -> None:
        request[f"{self.kind}s"] = [*self.labels]
        ended = self.client.benchmark(watch=lambda _: None, **request)
        self.id, self.failures = ended["id"], ended["failures"]
        self.scores = self.client.get(f"/benchmarks/{self.id}/scores")["items"]

    def predictions(self) -> pd.DataFrame:
        frames = []
        for each in self.scores:  # One at a time, since a reply's size is limited.
            which = {"series": each["series"], "model": each["model"]}
            text = self.client.csv(f"/benchmarks/{self.id}/predictions", level=self.level, **which)
            frame = pd.read_csv(io.BytesIO(text))
            frames.append(frame.assign(**which))
        return self.labelled(pd.concat(frames, ignore_index=True), "origin", "target_time")

    def forecasts(self, models: Sequence[str]) -> pd.DataFrame:
        rows, query = [], {"benchmark": self.id, "level": self.level}
        for name, model in product(self.labels, models):
            try:
                path = f"{series_path(self.kind, name)}/forecast"
                rows.append(self.client.get(path, model=model, **query) | {"series": name})
            except Problem as problem:
                if not any(each["series"] in (name, None) for each in self.failures):
                    self.failures.append({"series": name, "model": model, "reason": str(problem)})
        return self.labelled(pd.DataFrame(rows, columns=FORECAST_COLUMNS), "as_of", "target_time")

    def failed(self) -> pd.DataFrame:
        if self.failures:
            first = self.failures[0]
            warnings.warn(
                f"{len(self.failures)} of the fits failed. The first was {first['model']} on "
                f"{first['series'] or 'all the series'}: {first['reason']}",
                stacklevel=3,
            )
        return self.labelled(pd.DataFrame(self.failures, columns=[*Failure.model_fields]))

    def labelled(self, frame: pd.DataFrame, *times: str) -> pd.DataFrame:
        frame.insert(0, "series", frame.pop("series").map(self.labels))
        parsed = {name: pd.to_datetime(frame[name], utc=True, format="ISO8601") for name in times}
        return frame.assign(**parsed)


@contextmanager
def _session(
    data: pd.DataFrame, kind: Kind, level: float, simulated: bool, reading: Json
) -> Iterator[_Session]:
    if not isinstance(data, pd.DataFrame):
        raise Invalid(f"data must be a pandas DataFrame, not {type(data).__name__}.")
    if unknown := reading.keys() - ReadOptions.model_fields.keys():
        known = ", ".join(ReadOptions.model_fields)
        raise Invalid(f"There is no option {min(unknown)!r}. Those for reading are {known}.")
    if kind not in ("pool", "coin"):
        raise Invalid(f"kind must be 'pool' or 'coin', not {kind!r}.")
    try:
        ForecastQuery(level=level)  # Before the training, which a bad level would waste.
        table, labels, marked = _long_table(data, kind, ReadOptions(**reading))
    except ValidationError as failure:
        error = failure.errors()[0]
        raise Invalid(f"{error['loc'][0]}: {error['msg']}.") from None
    with scratch(local_settings()) as client:
        # It has been read already, so the service is left nothing to check or convert.
        client.upload(kind, table, simulated=simulated or marked, scale=1, value_column="value")
        yield _Session(client, kind, level, labels)


def _long_table(
    data: pd.DataFrame, kind: Kind, options: ReadOptions
) -> tuple[bytes, dict[str, Hashable], bool]:
    """As Parquet; the caller's label for each stored name; and whether it says it is simulated."""
    reading = read_frame(data, kind, options)
    frames = {label or UNNAMED: frame for label, frame in reading.frames.items()}
    table = pd.concat(frames, names=["unique_id", None]).reset_index(level="unique_id")
    table["time"] = pd.to_datetime(table["time"], unit="us", utc=True)

    given = data.reset_index(allow_duplicates=True).get(reading.how.series_column, pd.Series())
    originals = {str(each).strip(): each for each in pd.unique(given.to_numpy().ravel())}
    labels = {normalised(label): originals.get(label, label) for label in frames}
    # Not compressed, since a small file may not decode to a large table.
    plain = table.to_parquet(index=False, compression=None, use_dictionary=False)
    return plain, labels, reading.simulated


def _ranks_first(board: pd.DataFrame) -> pd.DataFrame:
    board.insert(0, "rank", board.pop("rank"))
    return board

"""A caller's DataFrame on a temporary service, and that service's replies as DataFrames."""

import io
import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import pandas as pd
from pydantic import ValidationError

from app import bad_fields
from app.client.api import Client, Json
from app.client.frame_covariates import CovariateChoice
from app.client.frame_models import ModelChoice
from app.client.local import local_settings, scratch
from app.client.paths import series_path
from app.errors import Invalid, Problem
from app.forecasting.targets import Kind
from app.schemas.benchmarks import Failure
from app.schemas.forecasts import ForecastQuery, ForecastReply
from app.services.forecasts.choose_models import check_boost
from app.services.series.lookup import chosen_target, normalised
from app.sources.files import ParsedFile, ReadOptions, read_frame

UNNAMED = "series"
READING = [name for name in ReadOptions.model_fields if not name.endswith("covariates")]
FORECAST_COLUMNS = [
    "series",
    *(name for name in ForecastReply.model_fields if name not in ("name", "kind", "benchmark")),
]


@dataclass
class FrameSession:
    """At most one benchmark, on a database of its own."""

    client: Client
    kind: Kind
    query: Json
    """What every forecast is asked with."""
    labels: dict[str, Hashable]
    """The caller's label for each stored name."""
    models: ModelChoice
    id: int | None = None
    scores: list[Json] = field(default_factory=list)
    failures: list[Json] = field(default_factory=list)

    def train(self, **request: Any) -> None:
        request |= {name: self.query[name] for name in ("target", "horizon_hours")}
        request |= {f"{self.kind}s": [*self.labels], "models": self.models.request}
        ended = self.client.benchmark(watch=lambda _: None, **request)
        self.id, self.failures = ended["id"], ended["failures"]
        self.scores = self.client.get(f"/benchmarks/{self.id}/scores")["items"]

    def predictions(self) -> pd.DataFrame:
        frames = []
        for each in self.scores:  # One at a time, since a reply's size is limited.
            which = {"series": each["series"], "model": each["model"]}
            path = f"/benchmarks/{self.id}/predictions"
            text = self.client.csv(path, level=self.query["level"], **which)
            frame = pd.read_csv(io.BytesIO(text))
            frames.append(frame.assign(**which))
        return self.labelled(pd.concat(frames, ignore_index=True), "origin", "target_time")

    def forecasts(self, models: Sequence[str]) -> pd.DataFrame:
        rows, query = [], self.query | {"benchmark": self.id}
        for name, model in product(self.labels, models):
            try:
                path = f"{series_path(self.kind, name)}/forecast"
                rows.append(self.client.get(path, model=model, **query) | {"series": name})
            except Problem as problem:
                if not any(each["series"] in (name, None) for each in self.failures):
                    self.failures.append({"series": name, "model": model, "reason": str(problem)})
        return self.labelled(pd.DataFrame(rows, columns=FORECAST_COLUMNS), "as_of", "target_time")

    def failed(self) -> pd.DataFrame:
        table = self.labelled(pd.DataFrame(self.failures, columns=[*Failure.model_fields]))
        if self.failures:
            first = self.failures[0] | {"model": table["model"].iloc[0]}
            warnings.warn(
                f"{len(self.failures)} of the fits failed. The first was {first['model']} on "
                f"{first['series'] or 'all the series'}: {first['reason']}",
                stacklevel=3,
            )
        return table

    def labelled(self, frame: pd.DataFrame, *times: str) -> pd.DataFrame:
        frame.insert(0, "series", frame.pop("series").map(self.labels))
        frame = self.models.labelled(frame)
        parsed = {name: pd.to_datetime(frame[name], utc=True, format="ISO8601") for name in times}
        return frame.assign(**parsed)


@contextmanager
def frame_session(
    data: pd.DataFrame,
    kind: Kind,
    simulated: bool,
    reading: Json,
    query: Json,
    models: ModelChoice | None = None,
    covariates: CovariateChoice | None = None,
) -> Iterator[FrameSession]:
    if not isinstance(data, pd.DataFrame):
        raise Invalid(f"data must be a pandas DataFrame, not {type(data).__name__}.")
    if unknown := reading.keys() - READING:
        known = ", ".join(READING)
        raise Invalid(f"There is no option {min(unknown)!r}. Those for reading are {known}.")
    if kind not in ("pool", "coin"):
        raise Invalid(f"kind must be 'pool' or 'coin', not {kind!r}.")
    try:
        asked = ForecastQuery(**query)  # Before the training, which a bad value would waste.
        check_boost(asked.boost, chosen_target(kind, asked.target))
        options = ReadOptions(**reading, optional_covariates=covariates.named if covariates else [])
    except ValidationError as failure:
        raise bad_fields.refusal(failure.errors()) from None
    parsed = read_frame(data, kind, options)
    _warn_of_unused(parsed.how.ignored_columns, data, may_keep=covariates is not None)
    if covariates:
        covariates.join(parsed, options.timezone)
    table, labels = _long_table(data, parsed)
    marks = {"simulated": simulated or parsed.simulated, "candles": parsed.how.candles}
    models = models or ModelChoice()
    with scratch(local_settings(), models.objects) as client:
        # It has been read already, so the service is left nothing to check or convert.
        client.upload(kind, table, scale=1, value_column="value", **marks)
        yield FrameSession(client, kind, query, labels, models)


def in_python_words(left_out: Sequence[Json]) -> list[Json]:
    """Pools that are not ranked, with reasons that speak of arguments and not of routes."""
    return [each | {"reason": str(Problem(each["cause"], each["remedy"]))} for each in left_out]


def _warn_of_unused(ignored: list[str], data: pd.DataFrame, may_keep: bool) -> None:
    """An index with no name is read as the column `index`, but the caller never made one."""
    if unused := [name for name in ignored if name != "index" or name in data]:
        remedy = " Models can use numeric ones that you name in covariates=[...]." * may_keep
        warnings.warn(f"These columns were not used: {', '.join(unused)}.{remedy}", stacklevel=5)


def _long_table(data: pd.DataFrame, reading: ParsedFile) -> tuple[bytes, dict[str, Hashable]]:
    """As Parquet, and the caller's label for each stored name."""
    frames = {label or UNNAMED: frame for label, frame in reading.frames.items()}
    table = pd.concat(frames, names=["unique_id", None]).reset_index(level="unique_id")
    table["time"] = pd.to_datetime(table["time"], unit="us", utc=True)

    if reading.denominations:
        units = {label or UNNAMED: unit for label, unit in reading.denominations.items()}
        table["denomination"] = table["unique_id"].map(units)

    given = data.reset_index(allow_duplicates=True).get(reading.how.series_column, pd.Series())
    originals = {str(each).strip(): each for each in pd.unique(given.to_numpy().ravel())}
    labels = {normalised(label): originals.get(label, label) for label in frames}
    # Not compressed, since a small file may not decode to a large table.
    plain = table.to_parquet(index=False, compression=None, use_dictionary=False)
    return plain, labels

"""A finished benchmark's results as frames, and the published figures to set beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Self

import pandas as pd

from app.cli import terminal, views
from app.client.api import Client
from app.client.paths import series_path
from app.forecasting.data.series import Series
from app.forecasting.targets import Kind, default_target
from app.sources.files import ReadOptions, read_file
from app.store.tables import Json

NAIVE = "no_change"


@dataclass(frozen=True, eq=False)
class Run:
    info: Json
    board: pd.DataFrame
    """One row per model, in the protocol's order."""
    scores: pd.DataFrame
    """One row per series and model."""

    @classmethod
    def of(cls, client: Client, **request: Any) -> Self:
        with terminal.benchmark_bar() as watch:
            info = client.benchmark(watch, **request)
        views.failures(info["failures"])
        board = client.get("/leaderboard", benchmark=info["id"])["rows"]
        return cls(
            info, as_frame(board), as_frame(client.get(f"/benchmarks/{info['id']}/scores")["items"])
        )

    def covers(self, table: str) -> bool:
        """Whether its series have the same names as those in a published table."""
        return set(self.scores["series"]) == set(published(table)["series"])

    def summary(self) -> str:
        info, count = self.info, self.scores["series"].nunique()
        return (
            f"{count} {'simulated ' * info['simulated']}series under the {info['protocol']} "
            f"protocol. Seed: {info['seed']}. Repeats: {info['repeats']}. "
            f"Tuning trials: {info['tune']}."
        )


def stored_series(client: Client, kind: Kind, name: str) -> Series:
    exported = client.csv(f"{series_path(kind, name)}/observations")
    (frame,) = read_file(exported, kind, ReadOptions()).frames.values()
    return Series.from_frame(name, default_target(kind), frame)


def prices(client: Client, kind: Kind, name: str) -> "pd.Series[float]":
    series = stored_series(client, kind, name)
    return pd.Series(series.values, pd.to_datetime(series.times, unit="us", utc=True))


def published(table: str) -> pd.DataFrame:
    with files(__package__).joinpath("published", f"{table}.csv").open() as file:
        return pd.read_csv(file)


def beside(ours: pd.DataFrame, table: str, keys: Sequence[str], *more: str) -> pd.DataFrame:
    """Each of the paper's measures, ours and then its own as `paper_...`; then `more` of ours."""
    paper = published(table).set_index([*keys])
    paired = [each for name in paper.columns for each in (name, f"paper_{name}")]
    return ours.join(paper.add_prefix("paper_"), on=[*keys])[[*keys, *paired, *more]]


def as_frame(rows: list[Json]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    return frame.assign(
        direction_pct=100 * frame["directional_accuracy"],
        train_direction_pct=100 * frame["train_directional_accuracy"].astype(float),
    )

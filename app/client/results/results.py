"""`Results`: what a benchmark found, and the ways to show and save it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from app.client.api import Client, Json
from app.client.results.files import (
    FIGURE_FORMATS,
    TABLE_FORMATS,
    checked,
    figure_files,
    table_files,
)
from app.errors import Invalid, NotFound
from app.forecasting.targets import Kind
from app.schemas.base import Schema
from app.schemas.benchmarks import Failure, Prediction
from app.schemas.leaderboard import Ensemble, FamilyImportance, Matchup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAIN_COLUMNS = [
    *("rank", "series", "model", "skill", "skill_lower", "skill_upper", "verdict", "mae", "rmse"),
    *("mape", "r2", "directional_accuracy", "coverage"),
]
SERIES_DRAWN, POINTS_DRAWN, ENSEMBLES_SHOWN = 6, 1_000, 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Results:
    """What `benchmark` found. Each frame's `series` column has your own labels."""

    leaderboard: pd.DataFrame
    """One row per model, the baselines included, best first."""
    scores: pd.DataFrame
    """The same measures for each series and model, against the naive baseline."""
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Every test prediction as prices, with its interval."""
    forecasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    """From the newest observation, for each series and each model that you asked for."""
    wins: pd.DataFrame
    """For each pair of models, the series on which each had the lower error."""
    importance: pd.DataFrame
    """Of each family of features. Empty unless it was asked for."""
    ensembles: pd.DataFrame
    """The average of every set of models. Empty with fewer than two, or more than twelve."""
    failures: pd.DataFrame
    """Each model that did not finish on a series, and why."""
    unit: str
    """Of the errors in `leaderboard` and `scores`."""
    reference: str
    caption: str
    """What was tested, with any caution."""

    @classmethod
    def read(
        cls, client: Client, benchmark: int | None, reference: str | None, kind: Kind | None = None
    ) -> Self:
        """With no predictions or forecasts, which can be large."""
        board = client.get("/leaderboard", benchmark=benchmark, reference=reference, kind=kind)
        path, own = f"/benchmarks/{board['benchmark']}", {"kind": board["kind"]}
        about = client.get(path)
        names = about[f"{board['kind']}s"] if board["kind"] else about["pools"] + about["coins"]
        scores = pd.DataFrame(client.get(f"{path}/scores")["items"])
        importance = client.get(f"{path}/importance", **own)["items"] if about["importance"] else []
        ensembles = []
        with suppress(Invalid, NotFound):  # Too few models, too many, or pruned predictions.
            ensembles = client.get(f"{path}/ensembles", **own)["rows"]
        return cls(
            leaderboard=first(pd.DataFrame(board["rows"]).drop(columns="settings"), "rank"),
            scores=first(scores[scores["series"].isin(names)], "series"),
            wins=_table(client.get(f"{path}/wins", **own)["items"], Matchup),
            importance=_table(importance, FamilyImportance),
            ensembles=_table(ensembles, Ensemble),
            failures=_table(board["failures"], Failure),
            unit=board["unit"],
            reference=board["reference"],
            caption=_caption(board),
        )

    def with_sample(self, client: Client, benchmark: int) -> Self:
        """With just the predictions that the figures draw."""
        model, rows = self.best_model, []
        for name in self.scores.loc[self.scores["model"] == model, "series"][:SERIES_DRAWN]:
            with suppress(NotFound):  # They were pruned.
                query = {"series": name, "model": model, "points": POINTS_DRAWN}
                rows += client.get(f"/benchmarks/{benchmark}/predictions", **query)["items"]
        sample = _table(rows, Prediction)
        times = pd.to_datetime(sample["target_time"], format="ISO8601")
        return replace(self, predictions=sample.assign(target_time=times))

    @property
    def best_model(self) -> str:
        """Baselines aside."""
        return str(self.leaderboard.sort_values("baseline", kind="stable")["model"].iloc[0])

    @property
    def win_rates(self) -> pd.DataFrame:
        """The share of the series on which each row's model beats each column's."""
        order = self.wins["model"].unique()
        rates = self.wins.pivot(index="model", columns="rival", values="win_rate")
        return rates.reindex(index=order, columns=order)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Narrow enough for a page: the main columns, and the best ensembles. None is empty."""
        ensembles = self.ensembles.head(ENSEMBLES_SHOWN).drop(columns="size")
        tables = {
            "leaderboard": self._main_columns(self.leaderboard),
            "scores": self._main_columns(self.scores),
            "wins": self._marked(self.win_rates).reset_index(),
            "importance": self.importance,
            "ensembles": ensembles.assign(models=ensembles["models"].map(self._joined)),
            "failures": self.failures,
        }
        return {name: t.dropna(axis=1, how="all") for name, t in tables.items() if len(t)}

    def figures(self) -> dict[str, "Figure"]:
        """Matplotlib's. `predictions` has the best model's, for the first few series."""
        from app.client.results import figures  # Slow to import.

        drawn = {"skill": figures.skill(self.leaderboard, self.reference)}
        if len(self.wins):
            drawn["wins"] = figures.wins(self._marked(self.win_rates))
        if len(self.importance):
            drawn["importance"] = figures.importance(self.importance)
        if len(self.predictions):
            rows = self.predictions[self.predictions["model"] == self.best_model]
            shown = rows["series"].isin(rows["series"].unique()[:SERIES_DRAWN])
            drawn["predictions"] = figures.predictions(rows[shown])
        return drawn

    def save(
        self,
        folder: str | Path,
        tables: str | Sequence[str] = TABLE_FORMATS,
        figures: str | Sequence[str] = "svg",
    ) -> list[Path]:
        """Write each table and figure in each of those formats. CSV keeps every column."""
        tables, figures = checked(tables, TABLE_FORMATS), checked(figures, FIGURE_FORMATS)
        files = {"caption.txt": f"{self.caption}\n".encode()}
        for name, short in self.tables().items():
            files |= table_files(name, getattr(self, name), short, tables)
        for name, figure in self.figures().items() if figures else ():
            files |= figure_files(name, figure, figures)
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return [Path(folder, name) for name in files]

    def _label(self, model: str) -> str:
        outside = self.leaderboard.loc[self.leaderboard["outside"], "model"]
        return f"{model} (outside)" if model in outside.to_numpy() else model

    def _joined(self, models: Sequence[str]) -> str:
        return " + ".join(map(self._label, models))

    def _marked(self, rates: pd.DataFrame) -> pd.DataFrame:
        return rates.rename(index=self._label, columns=self._label)

    def _main_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the count of series, if some model did not finish them all."""
        columns = MAIN_COLUMNS + ["series_count"] * (table["series_count"].nunique() > 1)
        return table.assign(model=table["model"].map(self._label)).filter(columns)

    def __repr__(self) -> str:
        table = self.tables()["leaderboard"].to_string(index=False, na_rep="", float_format=_short)
        return f"{self.caption}\n{table}"

    def _repr_html_(self) -> str:
        table = self.tables()["leaderboard"].to_html(index=False, na_rep="", float_format=_short)
        return f"<p>{escape(self.caption)}</p>{table}"


def _short(number: float) -> str:
    return f"{number:.4g}"


def first(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table[[column, *table.columns.drop(column)]].reset_index(drop=True)


def _table(rows: Sequence[Json], schema: type[Schema]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*schema.model_fields])


def _caption(board: Json) -> str:
    count, failed = max(row["series_count"] for row in board["rows"]), len(board["failures"])
    target = board["target"].replace("_", " ").capitalize()
    sentences = [
        f"{target} {board['horizon_hours']} hours ahead, on {count} series.",
        f"The protocol is {board['protocol']}, and errors are in {board['unit']}.",
        f"Skill is against {board['reference']}.",
        f"The covariates are {', '.join(board['covariates'])}." * bool(board["covariates"]),
        board["caution"],
        f"{failed} of the fits failed." * bool(failed),
        "The data is simulated." * board["simulated"],
    ]
    return " ".join(filter(None, sentences))

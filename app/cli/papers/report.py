"""A folder with one Markdown page, a CSV for each of its tables and a PNG for each figure."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from app import __version__
from app.cli.terminal import Json, plain
from app.sources.files import to_csv

PAGE = "report.md"
# An underscore within a word, as in a model's name, means nothing to Markdown.
MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


class Report:
    def __init__(self, folder: Path, title: str) -> None:
        self.folder, self.files, self._parts = folder, [folder / PAGE], [f"# {title}"]
        self.complete = True
        """Whether every model finished on every series."""

    def text(self, paragraph: str) -> None:
        self._parts.append(paragraph)

    def caution_unless(self, same_series: bool) -> None:
        if not same_series:
            self.text("**These are not the paper's set of series, so the means do not compare.**")

    def section(self, title: str, note: str) -> None:
        self._parts += [f"## {title}", note]

    def table(self, name: str, frame: pd.DataFrame, digits: Mapping[str, int] | int) -> None:
        """`digits` are decimal places, for all columns or by name. The CSV keeps every digit."""
        self.data(name, frame)
        cells = {str(key): _cells(frame[key], _places(str(key), digits)) for key in frame}
        rules = ["--:" if pd.api.types.is_numeric_dtype(frame[key]) else "---" for key in frame]
        rows = [[key.replace("_", " ") for key in cells], rules, *zip(*cells.values(), strict=True)]
        self._parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))

    def data(self, name: str, frame: pd.DataFrame) -> None:
        self._file(f"{name}.csv").write_bytes(to_csv(frame))

    def figure(self, name: str, figure: Figure, description: str) -> None:
        figure.savefig(self._file(f"{name}.png"), dpi=150)
        self._parts.append(f"![{description}]({name}.png)")

    def finish(self, failures: Sequence[Json]) -> None:
        if failures:
            self.complete = False
            self.section("Failures", "A model's means leave out the series on which it failed.")
            self.table("failures", pd.DataFrame(failures), 0)
        self.text(f"Made by Curvecast {__version__}.")
        (self.folder / PAGE).write_text("\n\n".join(self._parts) + "\n", encoding="utf-8")

    def _file(self, name: str) -> Path:
        self.files.append(self.folder / name)
        return self.files[-1]


def _places(column: str, digits: Mapping[str, int] | int) -> int:
    return (
        digits
        if isinstance(digits, int)
        else digits.get(column.removeprefix("paper_").removeprefix("naive_"), 2)
    )


def _cells(column: "pd.Series[float]", places: int) -> list[str]:
    def shown(cell: object) -> str:
        if cell is None or cell != cell:
            return ""
        if not isinstance(cell, float):
            return MARKUP.sub(r"\\\g<0>", plain(cell).plain)
        # Padding would credit a paper with digits that it did not print.
        return f"{cell:.10g}" if str(column.name).startswith("paper_") else f"{cell:.{places}f}"

    return [shown(cell) for cell in column.tolist()]

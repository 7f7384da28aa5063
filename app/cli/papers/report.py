"""A folder with one Markdown page, a CSV for each of its tables and a PNG for each figure."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from app import __version__
from app.cli.terminal import Json
from app.client.results.formats import as_markdown
from app.sources.files import to_csv

PAGE = "report.md"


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
        spaced = frame.rename(columns=lambda name: str(name).replace("_", " "))
        self._parts.append(as_markdown(spaced, partial(_number, digits)))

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


def _number(digits: Mapping[str, int] | int, heading: str, value: float) -> str:
    if heading.startswith("paper "):  # Padding would credit it with digits that it did not print.
        return f"{value:.10g}"
    name = heading.removeprefix("naive ").replace(" ", "_")
    return f"{value:.{digits if isinstance(digits, int) else digits.get(name, 2)}f}"

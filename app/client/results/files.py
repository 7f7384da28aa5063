"""Tables and figures as the contents of files, by file name."""

import json
from collections.abc import Sequence
from io import BytesIO
from typing import TYPE_CHECKING

import pandas as pd

from app.client.results.formats import as_latex, as_markdown
from app.errors import Invalid
from app.sources.files import to_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TABLE_FORMATS, FIGURE_FORMATS = ("csv", "markdown", "latex"), ("svg", "pdf", "png")


def checked(formats: str | Sequence[str], known: Sequence[str]) -> list[str]:
    given = formats.split(",") if isinstance(formats, str) else formats
    names = [each.strip().lower() for each in given if each.strip()]
    if unknown := [each for each in names if each not in known]:
        raise Invalid(f"{unknown[0]!r} is not one of the formats {', '.join(known)}.")
    return names


def table_files(
    name: str, whole: pd.DataFrame, short: pd.DataFrame, formats: Sequence[str]
) -> dict[str, bytes]:
    files = {}
    if "csv" in formats:
        flat = whole.map(lambda cell: json.dumps(cell) if isinstance(cell, list | dict) else cell)
        files[f"{name}.csv"] = to_csv(flat)
    if "markdown" in formats:
        files[f"{name}.md"] = f"{as_markdown(short)}\n".encode()
    if "latex" in formats:
        files[f"{name}.tex"] = f"{as_latex(short)}\n".encode()
    return files


def figure_files(name: str, figure: "Figure", formats: Sequence[str]) -> dict[str, bytes]:
    files = {}
    for suffix in formats:
        figure.savefig(drawn := BytesIO(), format=suffix, dpi=150)
        files[f"{name}.{suffix}"] = drawn.getvalue()
    return files

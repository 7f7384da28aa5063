"""A table as Markdown or LaTeX. Every cell stays text, whatever it holds."""

import re
from collections.abc import Callable, Iterable

import pandas as pd

from app.client.text import printable

# An underscore within a word, as in a model's name, means nothing to Markdown.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {each: f"\\{each}" for each in "&%$#_{}"}
    | {"[": "{[}", "*": "{*}"}  # After a line break, these would be read as its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
NumberFormat = Callable[[str, float], str]
"""From a column's name and a number in it."""


def four_digits(column: str, number: float) -> str:
    return f"{number:.0f}" if abs(number) >= 1000 else f"{number:#.4g}"


def as_markdown(table: pd.DataFrame, number: NumberFormat = four_digits) -> str:
    heading, *rows = _cells(table, number, lambda text: _MARKDOWN.sub(r"\\\g<0>", text))
    rules = ["--:" if each else "---" for each in _is_numeric(table)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, rules, *rows))


def as_latex(table: pd.DataFrame, number: NumberFormat = four_digits) -> str:
    """A `tabular`, which needs the booktabs package."""
    cells = _cells(table, number, lambda text: text.translate(_LATEX))
    heading, *rows = (" & ".join(row) + r" \\" for row in cells)
    columns = "".join("r" if each else "l" for each in _is_numeric(table))
    body = [r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"])


def _is_numeric(table: pd.DataFrame) -> Iterable[bool]:
    return map(pd.api.types.is_numeric_dtype, table.dtypes)


def _cells(
    table: pd.DataFrame, number: NumberFormat, escape: Callable[[str], str]
) -> list[list[str]]:
    def shown(column: str, cell: object) -> str:
        if cell is None or cell != cell:
            return ""
        return number(column, cell) if isinstance(cell, float) else escape(printable(cell))

    names = [str(each) for each in table.columns]
    rows = table.astype(object).itertuples(index=False)
    return [[escape(printable(name)) for name in names], *([*map(shown, names, r)] for r in rows)]

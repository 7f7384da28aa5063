"""Results go to standard output; progress and errors go to standard error.

Whatever came from a user, a file or a server is shown as text: never as markup or a control code.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.measure import Measurement
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from app.client.text import printable

Json = dict[str, Any]
Columns = Mapping[str, Callable[[Json], object]]
"""Each heading, and how a row gives its cell."""

# The service words its remedies for HTTP callers.
REMEDIES = {
    r"POST /\w+/\{name\}/observations": "`curvecast import`",
    r"POST /\w+/\{name\}/sync": "`curvecast sync`",
    r"POST /benchmarks( \{.*?\})?": "`curvecast benchmark`",
    r"at GET /watches": "with `curvecast watch`",
    r'\{"pools": \["steth"\]\}': "--pools steth",
    r"Send the API key as .*": "Set CURVECAST_API_KEY to the server's key.",
    r"\?(overwrite|replace)=true|\?(model|scale)=": r"--\1\2",
    r'send \{"replace": true\}': "add --replace",
    r"\b(timezone|target|rates)=": r"--\1 ",
    r"\b(time|value|series)_column\b": r"--\1-column",
    r"\bset rates\.": "set --rates.",
    r"\b(date|amount|cost|gas|max)_(order|usd|bps|share)\b": r"--\1-\2",
    r'"importance": true': "--importance",
    r"Give a variant as in .*": "Give it as in --variant 'xgboost:deep trees=200'.",
    r"\bhold(?= has| names|, what)": "--hold",
}

out = Console(highlight=False)
err = Console(highlight=False, stderr=True)


def plain(value: object, style: str = "") -> Text:
    return Text("-" if value is None else printable(value), style)


def say(message: str, style: str = "") -> None:
    out.print(plain(message, style), soft_wrap=True)


def warn(message: str) -> None:
    for pattern, wording in REMEDIES.items():
        message = re.sub(pattern, wording, message)
    err.print(plain(" ".join(message.splitlines())), soft_wrap=True)


def show(reply: Json, view: Callable[[Json], None], as_json: bool) -> None:
    if as_json:
        print(json.dumps(reply, indent=2))
    else:
        view(reply)


def print_table(columns: Columns, rows: Iterable[Json], left: Iterable[str] = ()) -> None:
    """Columns are right-aligned unless they are in `left`. A baseline's row is in italics."""
    table = Table(box=None, pad_edge=False)
    for heading in columns:
        table.add_column(heading, justify="left" if heading in left else "right")
    for row in rows:
        cells = (plain(cell(row)) for cell in columns.values())
        table.add_row(*cells, style="italic" if row.get("baseline") is True else None)
    # At its natural width, since Rich would cut numbers short to fit a narrow terminal.
    width = Measurement.get(out, out.options.update_width(sys.maxsize), table).maximum
    Console(highlight=False, width=width).print(table)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Gives a function of a label and the fraction done. It draws only on a terminal."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns, console=err, transient=True, redirect_stdout=False, disable=not err.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda label, done: bar.update(task, description=plain(label).plain, completed=done)


@contextmanager
def benchmark_bar() -> Iterator[Callable[[Json], None]]:
    with progress_bar() as draw:

        def watch(state: Json) -> None:
            done, failed, total = (state["progress"][key] for key in ("done", "failed", "total"))
            label = f"{done} of {total} tasks" + f", {failed} failed" * bool(failed)
            stage = "waiting for a sync" if state["waiting_for_sync"] else label
            draw(f"Benchmark {state['id']}: {stage}", (done + failed) / total)

        yield watch

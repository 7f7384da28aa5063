"""Results go to standard output; progress and errors go to standard error.

Whatever came from a user, a file or a server is shown as text: never as markup or a control code.
"""

import json
import shlex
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
from app.errors import Problem
from app.remedies import Wordings, setting, worded

Json = dict[str, Any]
Columns = Mapping[str, Callable[[Json], object]]
"""Each heading, and how a row gives its cell."""

IN_COMMANDS: Wordings = {
    "add_series": "Add a {kind} with `curvecast import` or `curvecast sync`.",
    "choose_backtest": "",  # No command asks for a backtest.
    "correct_option": lambda r: f"Correct {_flag(r['option'])}.",
    "drop_option": lambda r: f"Leave out {_flag(r['option'])}.",
    "give_variant": "Give it as in --variant 'xgboost:deep trees=200'.",
    "look_up": lambda r: "List them with `curvecast watch`." * (r["subject"] == "watches"),
    "overwrite": "Add --overwrite to replace what differs.",
    "replace": lambda r: (
        "If the stored history is wrong, add --replace to swap it"
        + ("; if both are right, add --overwrite." if r.get("or_overwrite") else ".")
    ),
    "retry": "",  # The cause says when.
    "run_benchmark": lambda r: f"Start one with `curvecast benchmark{_flags(r['request'])}`.",
    "set_denomination": "Import its file again with --denomination {denomination}.",
    "set_kind": "Add --kind {kind}. If it is not a {kind}'s, set --value-column.",
    "set_option": lambda r: setting(r, flag := _flag(r["option"]), lambda each: f"{flag} {each}"),
    "store_all": "Store them all with `curvecast import`.",
    "sync": lambda r: (
        "To swap the stored history for the source's, add --replace."
        if r.get("replace")
        else "Start with `curvecast sync`."
    ),
    "use_key": "Set CURVECAST_API_KEY to it.",
}

out = Console(highlight=False)
err = Console(highlight=False, stderr=True)


def plain(value: object, style: str = "") -> Text:
    return Text("-" if value is None else printable(value), style)


def say(message: str, style: str = "") -> None:
    out.print(plain(message, style), soft_wrap=True)


def warn(message: str) -> None:
    err.print(plain(" ".join(message.splitlines())), soft_wrap=True)


def explain(problem: Problem) -> str:
    return worded(problem.cause, problem.remedy, IN_COMMANDS)


def reason(item: Json) -> str:
    """Why a pool is not ranked, or why its sync failed."""
    return explain(Problem(item["cause"], item["remedy"]).about(item["name"]))


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _flags(request: Json) -> str:
    """A request's fields as a command's options, each after a space."""
    words = []
    for option, value in request.items():
        text = ",".join(value) if isinstance(value, list) else str(value)
        words += [_flag(option)] if value is True else [_flag(option), shlex.quote(text)]
    return "".join(f" {each}" for each in words)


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

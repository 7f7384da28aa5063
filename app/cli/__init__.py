"""The `curvecast` command. Each command imports what it needs, so that `--help` is instant."""

import sys

import typer

from app.cli import (
    alerts,
    backup,
    benchmarks,
    data,
    export,
    following,
    plans,
    processes,
    reproduce,
    terminal,
)
from app.errors import Problem
from app.gc_threshold import raise_gc_threshold

cli = typer.Typer(
    help="Leak-free benchmarks and forecasts for Curve Finance pools.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    add_completion=False,
)
cli.add_typer(data.commands)
cli.add_typer(following.commands)
cli.add_typer(benchmarks.commands)
cli.add_typer(plans.commands)
cli.add_typer(alerts.commands)
cli.add_typer(export.commands, name="export")
cli.add_typer(reproduce.commands, name="reproduce")
cli.add_typer(processes.commands)
cli.add_typer(backup.commands)


def main() -> None:
    raise_gc_threshold()
    try:
        cli()
    except (Problem, OSError) as problem:
        text = terminal.explain(problem) if isinstance(problem, Problem) else problem
        terminal.warn(f"Error: {text}")
        sys.exit(1)

"""The `curvecast` command. Each command imports what it needs, so that `--help` is instant."""

import sys

import typer

from app.cli import processes
from app.errors import Problem

cli = typer.Typer(
    help="Leak-free benchmarks and forecasts for Curve Finance pools.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
cli.add_typer(processes.commands)


def main() -> None:
    try:
        cli()
    except Problem as problem:
        sys.exit(f"Error: {problem}")

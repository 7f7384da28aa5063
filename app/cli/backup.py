"""Copying the database and the artifacts to a folder, and back."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from app.services.operations.backup import Copied

commands = typer.Typer()


@commands.command()
def backup(folder: Annotated[Path, typer.Argument(help="A folder to create.")]) -> None:
    """Copy the database and the trained models to a new folder. Servers may keep running."""
    from app.services.operations.backup import create
    from app.settings import from_environment

    _report(create(from_environment(), folder), f"to {folder}")


@commands.command()
def restore(folder: Annotated[Path, typer.Argument(help="A folder that `backup` made.")]) -> None:
    """Load a backup into an empty database, whether SQLite or Postgres."""
    from app.services.operations.backup import restore
    from app.settings import from_environment

    _report(restore(from_environment(), folder), f"from {folder}")


def _report(copied: "Copied", where: str) -> None:
    print(f"Copied {copied.series} series and {copied.artifacts} trained models {where}.")
    if copied.unusable:
        print(
            f"Left out {copied.unusable} that are missing, damaged or outdated. "
            "Each is retrained when a forecast next needs it."
        )

"""The commands that regenerate each paper's tables and figures, and test what explains them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from app.cli import terminal
from app.cli.benchmarks import PARTIAL
from app.cli.data import names_in, upload_all
from app.cli.options import AsJson, Repeats, Seed, Simulated, Tune, data_files, listed, settings
from app.forecasting.targets import Kind

if TYPE_CHECKING:
    from app.cli.papers.report import Report
    from app.client.api import Client
    from app.forecasting.data.series import Series

commands = typer.Typer(
    help="Regenerate a paper's tables beside the naive baseline, or measure its flaws.",
    no_args_is_help=True,
)
Folder = Annotated[Path, Argument(exists=True, help="Data files, each named after its series.")]
Out = Annotated[Path, Option(file_okay=False, help="The folder for the report.")]
Models = Annotated[str | None, Option(help="Names, with commas. By default, the paper's.")]
# An experiment makes no request, so nothing else checks these two.
FirstSeed = Annotated[int, Option(min=0, max=2**30, help="The first seed.")]
SeedCount = Annotated[int, Option(min=1, max=100, help="Seeds over which errors are averaged.")]


@commands.command()
def curve(
    folder: Folder,
    out: Out = Path("curve-paper"),
    models: Models = None,
    repeats: Repeats = 1,
    seed: Seed = 0,
    noise_series: Annotated[
        int | None, Option(min=1, help="For the control. By default, as many as there are pools.")
    ] = None,
    simulated: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """The Curve paper: six models on pools, and on fresh white noise as a control."""
    from app.cli.papers.curve import reproduce

    with _loaded(folder, "pool", simulated, out) as (client, pools):
        count = noise_series or len(pools)
        report = reproduce(client, pools, out, listed(models), count, repeats=repeats, seed=seed)
    _announce(report, as_json)


@commands.command()
def crypto(
    folder: Folder,
    out: Out = Path("crypto-paper"),
    models: Models = None,
    repeats: Repeats = 1,
    tune: Tune = 0,
    seed: Seed = 0,
    simulated: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """The crypto paper: nine models on coins, refitted monthly, and their ensembles."""
    from app.cli.papers.crypto import reproduce

    with _loaded(folder, "coin", simulated, out) as (client, coins):
        report = reproduce(
            client, coins, out, listed(models), repeats=repeats, tune=tune, seed=seed
        )
    _announce(report, as_json)


@commands.command()
def curve_flaws(
    folder: Folder,
    out: Out = Path("curve-flaws"),
    models: Models = None,
    repeats: SeedCount = 1,
    seed: FirstSeed = 0,
    as_json: AsJson = False,
) -> None:
    """The Curve paper with each flaw of its authors' code turned on, and then both."""
    from app.cli.papers.experiments import curve_report

    pools, seeds = _series(folder, "pool", out), range(seed, seed + repeats)
    _announce(curve_report(pools, out, listed(models), seeds), as_json)


@commands.command()
def crypto_flaws(
    folder: Folder,
    out: Out = Path("crypto-flaws"),
    models: Annotated[
        str | None, Option(help="Names, with commas. By default, the three recurrent networks.")
    ] = None,
    long_training: Annotated[
        bool, Option("--long-training", help="The epochs, patience and batch size of their code.")
    ] = False,
    repeats: SeedCount = 1,
    seed: FirstSeed = 0,
    as_json: AsJson = False,
) -> None:
    """The crypto paper with its test windows aligned, and five days late as in its code."""
    from app.cli.papers.experiments import crypto_report

    coins, seeds = _series(folder, "coin", out), range(seed, seed + repeats)
    _announce(crypto_report(coins, out, listed(models), seeds, long_training), as_json)


@commands.command()
def real_pools(
    folder: Folder,
    out: Out = Path("real-pools"),
    models: Models = None,
    repeats: SeedCount = 1,
    seed: FirstSeed = 0,
    as_json: AsJson = False,
) -> None:
    """The Curve paper's recipe on real pools, beside the naive forecasts."""
    from app.cli.papers.experiments import real_pools_report

    pools, seeds = _series(folder, "pool", out), range(seed, seed + repeats)
    _announce(real_pools_report(pools, out, listed(models), seeds), as_json)


@commands.command()
def circuit(
    folder: Folder,
    out: Out = Path("circuit"),
    repeats: SeedCount = 10,
    seed: FirstSeed = 0,
    as_json: AsJson = False,
) -> None:
    """Whether the QNN beats its classical twin on these pools."""
    from app.cli.papers.experiments import circuit_report

    pools, seeds = _series(folder, "pool", out), range(seed, seed + repeats)
    _announce(circuit_report(pools, out, seeds), as_json)


def _series(folder: Path, kind: Kind, out: Path) -> list["Series"]:
    """As a benchmark would see them. The database is gone before an experiment starts."""
    from app.cli.papers.run import stored_series

    with _loaded(folder, kind, False, out) as (client, names):
        return [stored_series(client, kind, name) for name in names]


@contextmanager
def _loaded(
    folder: Path, kind: Kind, simulated: bool, out: Path
) -> Iterator[tuple["Client", list[str]]]:
    """On a database of its own: the files may share their names with series that you keep."""
    from app.client.local import scratch

    files = data_files([folder])
    with scratch(settings()) as client:
        names = names_in(upload_all(client, kind, files, simulated=simulated))
        out.mkdir(parents=True, exist_ok=True)  # Before the training, which a bad path would waste.
        yield client, names


def _announce(report: "Report", as_json: bool) -> None:
    summary = f"Wrote {report.files[0]}, with {len(report.files) - 1} tables and figures."
    terminal.show({"files": [*map(str, report.files)]}, lambda _: terminal.say(summary), as_json)
    if not report.complete:
        raise typer.Exit(PARTIAL)

"""The commands that write tables and figures."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from app.cli import options, terminal
from app.client.paths import series_path
from app.forecasting.models.registry import DEFAULT_MODEL
from app.forecasting.targets import Kind, TargetName

commands = typer.Typer(help="Write a table as CSV, or all of a benchmark's tables and figures.")
Out = Annotated[Path | None, Option(dir_okay=False, help="By default, standard output.")]


@commands.command()
def observations(
    name: str,
    kind: options.OfKind = "pool",
    target: Annotated[
        TargetName | None, Option(help="total_yield adds the rows that hold only quotes.")
    ] = None,
    out: Out = None,
    url: options.Url = None,
) -> None:
    """A series' observations, in a file that imports again unchanged."""
    with options.connect(url) as client:
        _write(client.csv(f"{series_path(kind, name)}/observations", target=target), out)


@commands.command()
def ranking(
    command: typer.Context,
    model: options.Model = DEFAULT_MODEL,
    target: options.Target = None,
    horizon_hours: options.Horizon = None,
    benchmark: options.Benchmark = None,
    level: options.Level = None,
    boost: options.Boost = None,
    denomination: options.OnlyDenomination = None,
    min_tvl: options.MinTvl = None,
    include_flagged: options.IncludeFlagged = False,
    out: Out = None,
    url: options.Url = None,
) -> None:
    """Every pool by expected APY, and then those that are left out, with the reason."""
    with options.connect(url) as client:
        _write(client.csv("/forecasts", **options.query(command)), out)


@commands.command()
def leaderboard(
    command: typer.Context,
    benchmark: options.Benchmark = None,
    series: options.Series = None,
    target: options.Target = None,
    horizon_hours: options.Horizon = None,
    reference: options.Reference = None,
    out: Out = None,
    url: options.Url = None,
) -> None:
    """Every measure of every model."""
    with options.connect(url) as client:
        _write(client.csv("/leaderboard", **options.query(command)), out)


@commands.command()
def predictions(
    benchmark: options.Benchmark = None,
    series: options.Series = None,
    model: Annotated[str | None, Option(help="Only this model.")] = None,
    level: options.Level = None,
    out: Out = None,
    url: options.Url = None,
) -> None:
    """Every test prediction as prices, with its interval."""
    with options.connect(url) as client:
        benchmark = benchmark or client.get("/leaderboard", series=series)["benchmark"]
        path = f"/benchmarks/{benchmark}/predictions"
        _write(client.csv(path, series=series, model=model, level=level), out)


@commands.command()
def origins(benchmark: options.Benchmark = None, out: Out = None, url: options.Url = None) -> None:
    """A benchmark's test origins, for forecasts that `curvecast score` can take."""
    with options.connect(url) as client:
        benchmark = benchmark or client.get("/leaderboard")["benchmark"]
        _write(client.csv(f"/benchmarks/{benchmark}/origins"), out)


@commands.command()
def results(
    out: Annotated[Path, Option(file_okay=False, help="The folder to write to.")] = Path("results"),
    benchmark: options.Benchmark = None,
    tables: Annotated[str, Option(help="Their formats, with commas.")] = "csv,markdown,latex",
    figures: Annotated[str, Option(help="svg, pdf or png, with commas.")] = "svg",
    reference: options.Reference = None,
    kind: Annotated[Kind | None, Option(help="Which board, if there are two.")] = None,
    url: options.Url = None,
) -> None:
    """A benchmark's tables as CSV, Markdown and LaTeX, and its figures."""
    from app.client.results import Results

    with options.connect(url) as client:
        benchmark = benchmark or client.get("/leaderboard", kind=kind)["benchmark"]
        found = Results.read(client, benchmark, reference, kind).with_sample(client, benchmark)
    terminal.say(f"Wrote {len(found.save(out, tables, figures))} files to {out}.")


def _write(table: bytes, file: Path | None) -> None:
    if file:
        file.write_bytes(table)
    else:
        sys.stdout.buffer.write(table)

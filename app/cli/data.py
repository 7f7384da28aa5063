"""The commands that bring observations in, and take tables out."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from app.cli import terminal, views
from app.cli.options import (
    AsJson,
    Benchmark,
    Column,
    DateOrder,
    Decimal,
    Level,
    OfKind,
    Overwrite,
    Scale,
    Series,
    Simulated,
    Url,
    connect,
    data_files,
    settings,
    upload_options,
)
from app.errors import Invalid, SourceFailed

if TYPE_CHECKING:
    from app.client.api import Client, Json, Kind

commands = typer.Typer()
export = typer.Typer(help="Write observations, a leaderboard or predictions as CSV.")

Out = Annotated[Path | None, Option(dir_okay=False, help="By default, standard output.")]


@commands.command("import")
def import_files(
    command: typer.Context,
    files: Annotated[list[Path], Argument(exists=True, help="CSV, JSON, Parquet, Excel, folders.")],
    kind: OfKind = "pool",
    name: Annotated[
        str | None, Option(help="For files with one series. By default, each file's name.")
    ] = None,
    denomination: Annotated[str | None, Option(help="USD, ETH, BTC or the like.")] = None,
    simulated: Simulated = False,
    overwrite: Overwrite = False,
    time_column: Column = None,
    value_column: Column = None,
    series_column: Column = None,
    sheet: Column = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    scale: Scale = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Store the observations in files. Each file is all or nothing."""
    with connect(url) as client:
        stored = upload_all(client, kind, data_files(files), **upload_options(command))
    if as_json:
        terminal.print_json({"items": stored})
    else:
        views.uploads(stored)


def upload_all(client: "Client", kind: "Kind", files: list[Path], **options: Any) -> list["Json"]:
    stored = []
    with terminal.progress_bar() as show:
        for done, file in enumerate(files):
            show(f"Reading {file.name}", done / len(files))
            stored.append({"file": str(file), **client.upload_file(kind, file, **options)})
    return stored


def names_in(uploads: list["Json"]) -> list[str]:
    return [*dict.fromkeys(each["name"] for upload in uploads for each in upload["items"])]


@commands.command()
def sync(
    names: Annotated[
        list[str] | None, Argument(help="By default, every one that has been synced before.")
    ] = None,
    kind: OfKind = "pool",
    chain: Annotated[str | None, Option(help="For a pool that is not in the catalogue.")] = None,
    address: Annotated[str | None, Option(help="For a pool that is not in the catalogue.")] = None,
    symbol: Annotated[str | None, Option(help="A coin's Binance pair, such as SOLUSDT.")] = None,
    source: Literal["curve", "rpc", "binance"] | None = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Fetch what is missing from Curve, an archive node or Binance."""
    from app.client.api import series_path

    if (address or symbol) and len(names or ()) != 1:
        raise Invalid("--address and --symbol describe one series. Give exactly one name.")
    with connect(url) as client, terminal.progress_bar() as show:
        paths = [f"{series_path(kind, name)}/sync" for name in names or _synced(client, kind)]
        ended = []
        for path in paths:
            client.post(path, chain=chain, address=address, symbol=symbol, source=source)
            ended.append(client.follow(path, lambda now: show(now["name"], now["progress"])))
    if as_json:
        terminal.print_json({"items": ended})
    else:
        views.syncs(ended)
    if failed := [each for each in ended if each["status"] == "failed"]:
        raise SourceFailed(" ".join(f"{each['name']}: {each['error']}" for each in failed))


def _synced(client: "Client", kind: "Kind") -> list[str]:
    stored = client.get(f"/{kind}s")["items"]
    if names := [each["name"] for each in stored if each["source"] != "upload"]:
        return names
    known = [each["name"] for each in client.get("/catalogue")["items"] if each["kind"] == kind]
    raise Invalid(f"No {kind} has been synced yet. Name one or more of {', '.join(known)}.")


@commands.command("check-sources")
def check_sources(as_json: AsJson = False) -> None:
    """Call Curve, Binance and any archive node, and check that they answer as assumed."""
    from app.services.sync import endpoints
    from app.sources import live

    with terminal.err.status("Calling the services"):
        found = [asdict(each) for each in live.check(endpoints(settings()))]
    if as_json:
        terminal.print_json({"items": found})
    else:
        views.findings(found)
    if failed := sum(not each["ok"] for each in found):
        raise SourceFailed(f"{failed} of {len(found)} checks failed.")


@export.command()
def observations(name: str, kind: OfKind = "pool", out: Out = None, url: Url = None) -> None:
    """A series' observations, in a file that imports again unchanged."""
    from app.client.api import series_path

    with connect(url) as client:
        _write(client.csv(f"{series_path(kind, name)}/observations"), out)


@export.command()
def leaderboard(
    benchmark: Benchmark = None, series: Series = None, out: Out = None, url: Url = None
) -> None:
    """Every measure of every model."""
    with connect(url) as client:
        _write(client.csv("/leaderboard", benchmark=benchmark, series=series), out)


@export.command()
def predictions(
    benchmark: Benchmark = None,
    series: Series = None,
    model: Annotated[str | None, Option(help="Only this model.")] = None,
    level: Level = None,
    out: Out = None,
    url: Url = None,
) -> None:
    """Every test prediction as prices, with its interval."""
    with connect(url) as client:
        benchmark = benchmark or client.get("/leaderboard", series=series)["benchmark"]
        path = f"/benchmarks/{benchmark}/predictions"
        _write(client.csv(path, series=series, model=model, level=level), out)


def _write(table: bytes, file: Path | None) -> None:
    if file:
        file.write_bytes(table)
    else:
        sys.stdout.buffer.write(table)

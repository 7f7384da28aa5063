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
    Replace,
    Scale,
    Series,
    Simulated,
    Timezone,
    Url,
    connect,
    data_files,
    settings,
    upload_options,
)
from app.errors import Invalid, Problem, SourceFailed

if TYPE_CHECKING:
    from app.client.api import Client, Json
    from app.forecasting.targets import Kind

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
    replace: Replace = False,
    time_column: Column = None,
    value_column: Column = None,
    series_column: Column = None,
    sheet: Column = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    scale: Scale = None,
    timezone: Timezone = None,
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
        for each in (each for file in stored for each in file["items"] if each["removed"]):
            terminal.say(f"{each['name']}: {each['removed']:,} stored rows were removed.")


def upload_all(client: "Client", kind: "Kind", files: list[Path], **options: Any) -> list["Json"]:
    if options.get("replace") and options.get("name") and len(files) > 1:
        raise Invalid(
            "Each file would replace the one before it. Import the first with --replace, and then "
            "the others without."
        )
    stored = []
    with terminal.progress_bar() as show:
        for done, file in enumerate(files):
            show(f"Reading {file.name}", done / len(files))
            stored.append({"file": str(file), **client.upload_file(kind, file, **options)})
    return stored


def names_in(uploads: list["Json"]) -> list[str]:
    return [*dict.fromkeys(each["name"] for upload in uploads for each in upload["items"])]


@commands.command("delete-rows")
def delete_rows(
    name: str,
    start: Annotated[str | None, Option(help="An ISO date or time, included.")] = None,
    end: Annotated[str | None, Option(help="Included. A date means all that day.")] = None,
    kind: OfKind = "pool",
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Remove a series' observations in a range of times. The track record is kept."""
    from app.client.api import series_path

    if start is None and end is None:
        raise Invalid("Give --start, --end or both, to say which rows to remove.")
    with connect(url) as client:
        reply = client.delete(f"{series_path(kind, name)}/observations", start=start, end=end)
    if as_json:
        terminal.print_json(reply)
    else:
        terminal.say(
            f"{reply['name']}: {reply['removed']:,} removed, {reply['observations']:,} left."
        )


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
    replace: Replace = False,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Fetch what is missing from Curve, an archive node or Binance. Ctrl-C cancels it."""
    from app.client.api import series_path

    if (address or symbol) and len(names or ()) != 1:
        raise Invalid("--address and --symbol describe one series. Give exactly one name.")
    if replace and not names:
        raise Invalid("--replace swaps whole histories. Name the series.")
    asked = {"chain": chain, "address": address, "symbol": symbol, "source": source}
    with connect(url) as client:
        paths = [f"{series_path(kind, name)}/sync" for name in names or _synced(client, kind)]
        ended, causes = _sync_all(client, paths, **asked, replace=replace)
    if ended and as_json:
        terminal.print_json({"items": ended})
    elif ended:
        views.syncs(ended)
    for each in ended:
        if each["status"] != "succeeded":
            cause = each["error"] if each["status"] == "failed" else "The sync was cancelled."
            causes.append(f"{each['name']}: {cause}")
    if causes:
        raise SourceFailed(" ".join(dict.fromkeys(causes)))


def _sync_all(client: "Client", paths: list[str], **asked: Any) -> tuple[list["Json"], list[str]]:
    """How each sync ended, and why any other was refused. All start at once, so none waits."""
    started: list[str] = []
    refusals = []
    with client.cancelling(started), terminal.progress_bar() as show:
        for path in paths:
            started.append(path)
            try:
                client.post(path, **asked)
            except Problem as problem:
                started.pop()
                refusals.append(str(problem))
        ended = [
            client.follow(path, lambda now: show(now["name"], now["progress"])) for path in started
        ]
    return ended, refusals


def _synced(client: "Client", kind: "Kind") -> list[str]:
    stored = client.get(f"/{kind}s")["items"]
    if names := [each["name"] for each in stored if each["source"] != "upload"]:
        return names
    known = [each["name"] for each in client.get("/catalogue")["items"] if each["kind"] == kind]
    raise Invalid(f"No {kind} has been synced yet. Name one or more of {', '.join(known)}.")


@commands.command("check-sources")
def check_sources(as_json: AsJson = False) -> None:
    """Call Curve, Binance and any archive node, and check that they answer as assumed."""
    from app.services.syncs.submit import endpoints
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

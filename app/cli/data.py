"""The commands that bring observations in, and remove them."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from app.cli import options, terminal, views
from app.cli.terminal import Json
from app.client.paths import series_path
from app.errors import Invalid, Problem, SourceFailed
from app.forecasting.targets import Kind

if TYPE_CHECKING:
    from app.client.api import Client

commands = typer.Typer()


@commands.command("import")
def import_files(
    command: typer.Context,
    files: Annotated[list[Path], Argument(exists=True, help="CSV, JSON, Parquet, Excel, folders.")],
    kind: options.OfKind = "pool",
    name: Annotated[
        str | None, Option(help="For files with one series. By default, each file's name.")
    ] = None,
    denomination: Annotated[str | None, Option(help="USD, ETH, BTC or the like.")] = None,
    simulated: options.Simulated = False,
    overwrite: options.Overwrite = False,
    replace: options.Replace = False,
    time_column: options.Column = None,
    value_column: options.Column = None,
    series_column: options.Column = None,
    sheet: options.Column = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
    scale: options.Scale = None,
    rates: options.Rates = None,
    timezone: options.Timezone = None,
    covariates: options.Covariates = None,
    candles: options.Candles = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Store the observations in files. Each file is all or nothing."""
    with options.connect(url) as client:
        query = options.upload_options(command)
        stored = upload_all(client, kind, files, covariates=covariates, **query)
    terminal.show({"items": stored}, views.uploads, as_json)


def upload_all(client: "Client", kind: Kind, paths: list[Path], **query: Any) -> list[Json]:
    files = options.data_files(paths)
    if query.get("replace") and query.get("name") and len(files) > 1:
        raise Invalid(
            "Each file would replace the one before it. Import the first with --replace, and then "
            "the others without."
        )
    stored = []
    with terminal.progress_bar() as show:
        for done, file in enumerate(files):
            show(f"Reading {file.name}", done / len(files))
            stored.append({"file": str(file), **client.upload_file(kind, file, **query)})
    _warn_of_unused(stored)
    return stored


def _warn_of_unused(uploads: list[Json]) -> None:
    """One line for each set of columns, since a folder's files are often alike."""
    files = defaultdict(list)
    for each in uploads:
        files[", ".join(each["read"]["ignored_columns"])].append(each["file"])
    for columns, (first, *others) in files.items():
        if columns:
            where = f"{first} and {len(others)} more" if others else first
            terminal.warn(f"{where}: not used: {columns}. --covariates keeps numeric columns.")


def names_in(uploads: list[Json]) -> list[str]:
    return [*dict.fromkeys(each["name"] for upload in uploads for each in upload["items"])]


@commands.command("delete-rows")
def delete_rows(
    name: str,
    start: Annotated[str | None, Option(help="An ISO date or time, included.")] = None,
    end: Annotated[str | None, Option(help="Included. A date means all that day.")] = None,
    kind: options.OfKind = "pool",
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Remove a series' observations in a range of times. The track record is kept."""
    if start is None and end is None:
        raise Invalid("Give --start, --end or both, to say which rows to remove.")
    with options.connect(url) as client:
        reply = client.delete(f"{series_path(kind, name)}/observations", start=start, end=end)
    terminal.show(reply, views.removal, as_json)


@commands.command()
def sync(
    names: Annotated[
        list[str] | None, Argument(help="By default, every one that has been synced before.")
    ] = None,
    kind: options.OfKind = "pool",
    chain: Annotated[str | None, Option(help="For a pool that is not in the catalogue.")] = None,
    address: Annotated[str | None, Option(help="Or a link to it, on Curve or an explorer.")] = None,
    symbol: Annotated[str | None, Option(help="A coin's Binance pair, such as SOLUSDT.")] = None,
    source: Literal["curve", "rpc", "binance"] | None = None,
    replace: options.Replace = False,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Fetch what is missing from Curve, an archive node or Binance. Ctrl-C cancels it."""
    if (address or symbol) and len(names or ()) != 1:
        raise Invalid("--address and --symbol describe one series. Give exactly one name.")
    if replace and not names:
        raise Invalid("--replace swaps whole histories. Name the series.")
    request = {"chain": chain, "address": address, "symbol": symbol, "source": source}
    with options.connect(url) as client:
        paths = [f"{series_path(kind, name)}/sync" for name in names or _synced(client, kind)]
        ended, causes = _sync_all(client, paths, **request, replace=replace)
    if ended:
        terminal.show({"items": ended}, views.syncs, as_json)
    for each in ended:
        if each["status"] == "failed":
            causes.append(terminal.reason(each))
        elif each["status"] == "cancelled":
            causes.append(f"{each['name']}: The sync was cancelled.")
    if causes:
        raise SourceFailed(" ".join(dict.fromkeys(causes)))


def _sync_all(client: "Client", paths: list[str], **request: Any) -> tuple[list[Json], list[str]]:
    """How each sync ended, and why any other was refused. All start at once, so none waits."""
    started: list[str] = []
    refusals = []
    with client.cancelling(started), terminal.progress_bar() as show:
        for path in paths:
            started.append(path)
            try:
                client.post(path, **request)
            except Problem as problem:
                started.pop()
                refusals.append(terminal.explain(problem))
        ended = [
            client.follow(path, lambda now: show(now["name"], now["progress"])) for path in started
        ]
    return ended, refusals


def _synced(client: "Client", kind: Kind) -> list[str]:
    stored = client.get(f"/{kind}s")["items"]
    if names := [each["name"] for each in stored if each["source"] != "upload"]:
        return names
    known = [each["name"] for each in client.get("/catalogue")["items"] if each["kind"] == kind]
    raise Invalid(f"No {kind} has been synced yet. Name one or more of {', '.join(known)}.")


@commands.command("check-sources")
def check_sources(as_json: options.AsJson = False) -> None:
    """Call Curve, Binance and any archive node, and check that they answer as assumed."""
    from app.services.syncs.submit import endpoints
    from app.sources import live

    with terminal.err.status("Calling the services"):
        found = [asdict(each) for each in live.check(endpoints(options.settings()))]
    terminal.show({"items": found}, views.findings, as_json)
    if failed := sum(not each["ok"] for each in found):
        raise SourceFailed(f"{failed} of {len(found)} checks failed.")

"""The commands that train models and show what they found."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from app.cli import options, terminal, views
from app.cli.data import names_in, upload_all
from app.cli.variants import with_variants
from app.client.paths import series_path
from app.errors import NotFound
from app.forecasting.models.registry import DEFAULT_MODEL
from app.forecasting.protocols import ProtocolName
from app.forecasting.targets import Kind, TargetName

commands = typer.Typer()
Names = Annotated[str | None, Option(help="Stored or catalogue names, with commas.")]
Variants = Annotated[
    list[str] | None,
    Option(help="A model with its own settings: 'xgboost:deep trees=200 leave_out=calendar'."),
]
PARTIAL = 3
"""The exit code when there are results, but some of the work failed."""


@commands.command()
def benchmark(
    command: typer.Context,
    files: Annotated[
        list[Path] | None, Argument(exists=True, help="Files or folders to import and benchmark.")
    ] = None,
    kind: options.OfKind = "pool",
    pools: Names = None,
    coins: Names = None,
    models: options.Models = None,
    variant: Variants = None,
    importance: Annotated[bool, Option("--importance", help="Of each family of features.")] = False,
    covariates: Annotated[
        str | None, Option(help="Columns or stored series for models to use, with commas.")
    ] = None,
    target: options.Target = None,
    protocol: ProtocolName = "standard",
    horizon_hours: Annotated[int, Option(help="How far ahead to forecast, up to 720.")] = 24,
    test_share: Annotated[float | None, Option(help="Of each history: 0.2 by default.")] = None,
    folds: Annotated[int | None, Option(help="Expanding refits over the test period.")] = None,
    seed: options.Seed = 0,
    repeats: options.Repeats = 1,
    tune: options.Tune = 0,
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
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Train and test models, and show the leaderboard. With no files or names, on every pool."""
    chosen = {"pools": options.listed(pools), "coins": options.listed(coins)}
    with options.connect(url) as client:
        if files:
            query = options.upload_options(command) | {"optional_covariates": covariates}
            uploads = upload_all(client, kind, files, **query)
            chosen[f"{kind}s"] = [*names_in(uploads), *(chosen[f"{kind}s"] or ())]
        with terminal.benchmark_bar() as watch:
            ended = client.benchmark(
                watch,
                **chosen,
                kind=kind if kind == "coin" else None,
                models=with_variants(options.listed(models), variant),
                importance=importance,
                covariates=options.listed(covariates),
                target=target,
                protocol=protocol,
                horizon_hours=horizon_hours,
                test_share=test_share,
                folds=folds,
                seed=seed,
                repeats=repeats,
                tune=tune,
            )
        board = client.get("/leaderboard", benchmark=ended["id"])
        _show_leaderboard(board | {"failures": ended["failures"]}, as_json)
        if importance and not as_json:
            views.importance(client.get(f"/benchmarks/{ended['id']}/importance"))
        if board["kind"] == "pool" and ended["coins"]:
            terminal.warn("The coins have their own board: `curvecast leaderboard --kind coin`.")
    if ended["status"] == "partial":
        raise typer.Exit(PARTIAL)


@commands.command()
def leaderboard(
    command: typer.Context,
    benchmark: options.Benchmark = None,
    series: options.Series = None,
    reference: options.Reference = None,
    sort: Annotated[str | None, Option(help="A measure, such as skill, mae or rmse.")] = None,
    kind: Annotated[Kind | None, Option(help="Which board to show.")] = None,
    target: Annotated[TargetName | None, Option(help="The newest of this target.")] = None,
    protocol: Annotated[ProtocolName | None, Option(help="The newest of this protocol.")] = None,
    horizon_hours: Annotated[int | None, Option(help="The newest of this horizon.")] = None,
    simulated: Annotated[bool | None, Option("--simulated/--real")] = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Show a finished benchmark's models in order."""
    with options.connect(url) as client:
        board = client.get("/leaderboard", **options.query(command))
    _show_leaderboard(board, as_json)


@commands.command()
def score(
    file: Annotated[Path, Argument(exists=True, dir_okay=False, help="series, origin, forecast.")],
    model: Annotated[str | None, Option(help="A name for them. By default the file's.")] = None,
    benchmark: options.Benchmark = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Put someone else's forecasts of a benchmark's test origins on its leaderboard."""
    reading = {"model": model or file.stem, "date_order": date_order, "decimal": decimal}
    with options.connect(url) as client:
        benchmark = benchmark or client.get("/leaderboard")["benchmark"]
        board = client.send_table(
            f"/benchmarks/{benchmark}/predictions", file.read_bytes(), **reading
        )
    _show_leaderboard(board, as_json)


@commands.command()
def forecast(
    command: typer.Context,
    name: Annotated[str | None, Argument(help="By default, every pool by expected APY.")] = None,
    kind: options.OfKind = "pool",
    model: options.Model = DEFAULT_MODEL,
    target: options.Target = None,
    horizon_hours: options.Horizon = None,
    benchmark: options.Benchmark = None,
    level: options.Level = None,
    boost: options.Boost = None,
    denomination: options.OnlyDenomination = None,
    min_tvl: options.MinTvl = None,
    include_flagged: options.IncludeFlagged = False,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Forecast from the newest observation, with an interval."""
    if kind == "coin" and not name:
        raise typer.BadParameter("Name the coin: only pools are ranked.")
    if name and (denomination or min_tvl is not None):
        raise typer.BadParameter("--denomination and --min-tvl filter the ranking. Name no pool.")
    query = options.query(command, "name", "kind", *["include_flagged"] * bool(name))
    with options.connect(url) as client:
        reply = client.get(f"{series_path(kind, name)}/forecast" if name else "/forecasts", **query)
    if not name:
        views.unranked(reply["unranked"])
        if not reply["items"]:
            cause = "for the reasons above" if reply["unranked"] else "since none is stored"
            raise NotFound(f"No pool can be ranked, {cause}.")
    terminal.show(reply, views.forecast if name else views.ranking, as_json)


@commands.command()
def events(
    name: str,
    kind: options.OfKind = "pool",
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """List a series' losses, jumps, bad readings and other troubles."""
    with options.connect(url) as client:
        found = client.get(f"{series_path(kind, name)}/events")
    terminal.show(found, views.events, as_json)


def _show_leaderboard(board: terminal.Json, as_json: bool) -> None:
    terminal.show(board, views.leaderboard, as_json)
    views.failures(board["failures"])

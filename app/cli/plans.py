"""The commands that say where to keep a sum of money."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from app.cli import options, terminal, views
from app.forecasting.models.registry import DEFAULT_MODEL
from app.forecasting.targets import TargetName
from app.times import iso_date, now

commands = typer.Typer()
Amount = Annotated[
    float | None, Option("--amount-usd", "--amount", help="All the money, with what is held.")
]
Hold = Annotated[
    list[str] | None, Option(help="What is in pools now, as in 3pool:25000. Repeat, or use commas.")
]
Denomination = Annotated[str | None, Option(help="By default that of the holdings, or USD.")]
Horizon = Annotated[int | None, Option(help="Moves must pay within it: 720 by default.")]
CostBps = Annotated[float | None, Option(help="Lost on money that moves: 5 by default.")]
Gas = Annotated[float | None, Option(help="For each deposit and each withdrawal.")]
MaxShare = Annotated[float | None, Option(help="The most of the money in one pool, from 0 to 1.")]
MaxTvlShare = Annotated[float | None, Option(help="The most of a pool's TVL, from 0 to 1.")]
Pools = Annotated[str | None, Option(help="The only pools that may take money, with commas.")]
Exclude = Annotated[str | None, Option(help="Pools to keep out of, with commas.")]
Target = Annotated[TargetName | None, Option(help="total_yield by default.")]


@commands.command()
def plan(
    command: typer.Context,
    amount_usd: Amount = None,
    hold: Hold = None,
    denomination: Denomination = None,
    horizon_hours: Horizon = None,
    cost_bps: CostBps = None,
    gas_usd: Gas = None,
    max_share: MaxShare = None,
    max_tvl_share: MaxTvlShare = None,
    min_tvl: options.MinTvl = None,
    pools: Pools = None,
    exclude: Exclude = None,
    include_flagged: options.IncludeFlagged = False,
    boost: options.Boost = None,
    target: Target = None,
    model: options.Model = DEFAULT_MODEL,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Say whether to stay or to move, and where. It only advises."""
    with options.connect(url) as client:
        made = client.get("/plan", **_query(command))
    views.unranked(made["left_out"])
    terminal.show(made, views.plan, as_json)


@commands.command()
def report(
    command: typer.Context,
    out: Annotated[
        Path | None, Option(dir_okay=False, help="By default, report-DATE.html.")
    ] = None,
    amount_usd: Amount = None,
    hold: Hold = None,
    denomination: Denomination = None,
    horizon_hours: Horizon = None,
    cost_bps: CostBps = None,
    gas_usd: Gas = None,
    max_share: MaxShare = None,
    max_tvl_share: MaxTvlShare = None,
    min_tvl: options.MinTvl = None,
    pools: Pools = None,
    exclude: Exclude = None,
    include_flagged: options.IncludeFlagged = False,
    boost: options.Boost = None,
    url: options.Url = None,
) -> None:
    """Write the week's ranking, changes, flags and plan as one self-contained page."""
    with options.connect(url) as client:
        page = client.html("/report", **_query(command))
    out = out or Path(f"report-{iso_date(now())}.html")
    out.write_bytes(page)
    terminal.say(f"Wrote {out}.")


def _query(command: typer.Context) -> terminal.Json:
    return options.query(command) | {"hold": ",".join(command.params["hold"] or ()) or None}

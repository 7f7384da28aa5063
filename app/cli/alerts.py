"""The commands that watch pools, and read and test the alerts."""

from math import isfinite
from typing import Annotated

import typer
from typer import Argument, Option

from app.cli import options, terminal
from app.cli.terminal import Columns, Json, print_table, say, warn
from app.client.paths import series_path
from app.errors import Invalid, SourceFailed

commands = typer.Typer()

NO_DESTINATION = "No destination is set, so nothing is sent. Set CURVECAST_ALERT_URLS."


@commands.command()
def watch(
    pools: Annotated[list[str] | None, Argument(help="With none, list the watched pools.")] = None,
    min_apy_pct: Annotated[
        float | None, Option(help="Also alert when the APY of the last 7 days falls below this.")
    ] = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Get an alert when a pool turns bad, and another when that ends."""
    if min_apy_pct is not None and not (pools and isfinite(min_apy_pct)):
        raise Invalid("Give pools and a number, as in `curvecast watch steth --min-apy-pct 3`.")
    with options.connect(url) as client:
        for pool in pools or ():
            client.put(_watch_path(pool), min_apy_pct=min_apy_pct)
        terminal.show(client.get("/watches"), _show_watches, as_json)
        if not client.get("/alerts", limit=1)["destinations"]:
            warn(NO_DESTINATION)


@commands.command()
def unwatch(pools: list[str], url: options.Url = None, as_json: options.AsJson = False) -> None:
    """Stop the alerts about these pools."""
    with options.connect(url) as client:
        for pool in pools:
            client.delete(_watch_path(pool))
        terminal.show(client.get("/watches"), _show_watches, as_json)


@commands.command()
def alerts(
    pool: Annotated[str | None, Option(help="Only this pool's.")] = None,
    limit: Annotated[int, Option(help="How many of the newest to show.")] = 20,
    test: Annotated[
        bool, Option("--test", help="Send a test to each destination, and say if it arrived.")
    ] = False,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Show the alerts that were sent or are waiting, or test the destinations."""
    with options.connect(url) as client:
        if not test:
            terminal.show(client.get("/alerts", pool=pool, limit=limit), _show_alerts, as_json)
            return
        alert = client.post("/alerts/test")
    terminal.show(alert, _show_deliveries, as_json)
    if failed := [each["destination"] for each in alert["deliveries"] if each["error"]]:
        raise SourceFailed(
            f"The test did not reach {', '.join(failed)}. Check CURVECAST_ALERT_URLS."
        )


def _watch_path(pool: str) -> str:
    return f"{series_path('pool', pool)}/watch"


def _show_watches(watches: Json) -> None:
    if not watches["items"]:
        say("No pool is watched. Add one with `curvecast watch POOL`.")
        return
    columns: Columns = {
        "Pool": lambda row: row["pool"] + " (simulated)" * row["simulated"],
        "Yield": lambda row: "total" if row["target"] == "total_yield" else "base",
        "7-day APY, %": lambda row: None if row["apy_pct"] is None else f"{row['apy_pct']:.2f}",
        "Alert below, %": lambda row: row["min_apy_pct"],
        "Flags": lambda row: ", ".join(row["flags"]) or None,
    }
    print_table(columns, watches["items"], left=("Pool", "Yield", "Flags"))
    if stale := [each["pool"] for each in watches["items"] if "stale" in each["flags"]]:
        warn(f"Alerts need new rows. Sync or import newer data for {', '.join(stale)}.")


def _show_alerts(record: Json) -> None:
    for alert in reversed(record["items"]):
        say(f"{alert['created'][:16].replace('T', ' ')} UTC  {alert['text']}")
        _show_deliveries(alert, indent="  ")
    if not record["items"]:
        say("There are no alerts yet.")
    if not record["destinations"]:
        warn(NO_DESTINATION)


def _show_deliveries(alert: Json, indent: str = "") -> None:
    for each in alert["deliveries"]:
        attempts = f" after {each['attempts']} attempts" * (each["attempts"] > 1)
        line = f"{each['destination']}: {each['status']}{attempts}. {each['error'] or ''}"
        say(indent + line.rstrip())

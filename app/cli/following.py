"""The commands that follow Curve's pools by rule, and search its live list."""

import math
import time
from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from app.cli import options, terminal, views
from app.cli.benchmarks import PARTIAL
from app.cli.terminal import Columns, Json, print_table, say, warn
from app.errors import Invalid, SourceFailed

if TYPE_CHECKING:
    from app.client.api import Client

commands = typer.Typer()

FIRST_RANKING = {"target": "total_yield", "horizon_hours": 720}
POLL_SECONDS = 0.5
STALL_SECONDS = 30
"""The ranking waits no longer than this for the next pool, since a call to one may hang."""
INTERRUPTED = 130


@commands.command()
def follow(
    min_tvl: Annotated[
        float | None, Option(help="In US dollars. By default the present rule's, or 1000000.")
    ] = None,
    chains: Annotated[
        str | None, Option(help="With commas. By default the present rule's, or ethereum.")
    ] = None,
    wait: Annotated[
        bool, Option(help="After the first ranking, wait for the older history.")
    ] = True,
    status: Annotated[bool, Option("--status", help="Only show how far it has come.")] = False,
    stop: Annotated[bool, Option("--stop", help="Stop following. The pools stay.")] = False,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Follow every Curve pool above a TVL, and rank them by total yield over 30 days."""
    given = {"min_tvl": min_tvl, "chains": options.listed(chains)}
    given = {name: value for name, value in given.items() if value is not None}
    if status + stop + bool(given) > 1:
        raise Invalid("Give only one of a rule, --status and --stop.")
    if not math.isfinite(min_tvl or 0):
        raise Invalid("--min-tvl must be a number of US dollars, such as 1000000.")
    with options.connect(url) as client:
        if status or stop:
            state = client.delete("/follow") if stop else client.get("/follow")
            terminal.show(state, _show_status, as_json)
            return
        client.put("/follow", **(client.get("/follow")["rule"] or {}) | given)
        later = "The server carries on." if url else "Run `curvecast follow` or a server to go on."
        try:
            state = _rank_recent(client, as_json)
            state = _await_history(client) if wait else state
        except KeyboardInterrupt:
            warn(f"Nothing is lost. {later}")
            raise typer.Exit(INTERRUPTED) from None
    warn(_counts(state) if wait else f"{_counts(state)} {later}")
    _warn_of_failures(state)
    if state["failed"]:
        raise typer.Exit(PARTIAL)


@commands.command()
def search(
    command: typer.Context,
    coin: Annotated[str, Argument(help="A symbol, several as in crvUSD/USDT, address or link.")],
    chain: Annotated[str | None, Option(help="With commas. By default, ethereum.")] = None,
    min_tvl: Annotated[float | None, Option(help="In US dollars.")] = None,
    limit: Annotated[int | None, Option(help="How many to show: 50 by default.")] = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Find pools in Curve's live list by coin, largest first."""
    with options.connect(url) as client:
        found = client.get("/catalogue/search", **options.query(command))
    terminal.show(found, _show_found, as_json)


def _rank_recent(client: "Client", as_json: bool) -> Json:
    state = _watch(client, "Recent history", "ready", ("listing", "recent"), STALL_SECONDS)
    if not state["pools"]:
        raise Invalid("No pool meets the rule. Lower --min-tvl, or choose other --chains.")
    ranked = client.get("/forecasts", **FIRST_RANKING)
    views.unranked(ranked["unranked"])
    terminal.show(ranked, views.ranking, as_json)
    return state


def _await_history(client: "Client") -> Json:
    return _watch(client, "Whole history", "complete", ("listing", "recent", "history", "current"))


def _watch(
    client: "Client", label: str, count: str, stages: tuple[str, ...], patience: float | None = None
) -> Json:
    """Show progress while there is work in these stages. A log gets a line for each tenth."""
    done, tenths, changed = 0, None, time.monotonic()
    with terminal.progress_bar() as draw:
        while (state := _checked(client.get("/follow")))["status"] in stages:
            if state["status"] == "current" and not state["syncing"]:
                break
            if state[count] != done:
                done, changed = state[count], time.monotonic()
            elif patience and done and time.monotonic() > changed + patience:
                break
            if state["status"] == "listing":
                draw("Listing Curve's pools", 0)
                changed = time.monotonic()
            else:
                share = done / max(state["pools"], 1)
                draw(line := f"{label}: {done} of {state['pools']} pools", share)
                if not terminal.err.is_terminal and tenths != (tenths := int(10 * share)):
                    warn(line)
            time.sleep(POLL_SECONDS)
    return state


def _checked(state: Json) -> Json:
    if state["status"] == "failed":
        raise SourceFailed(state["error"])
    if state["status"] == "off":
        raise Invalid("Following was stopped from elsewhere. The pools and their data stay.")
    return state


def _counts(state: Json) -> str:
    return (
        f"Of {state['pools']} followed pools, {state['ready']} have their recent history and "
        f"{state['complete']} have all of it."
    )


def _warn_of_failures(state: Json) -> None:
    for each in state["failed"]:
        warn(f"{each['name']} will be tried again: {each['error']}")
    by_cause = defaultdict(list)
    for each in state["no_rewards"]:
        by_cause[each["error"]].append(each["name"])
    for cause, names in by_cause.items():
        warn(f"Today's rewards are not known for {', '.join(names)}: {cause}")


def _show_status(state: Json) -> None:
    if rule := state["rule"]:
        chains = ", ".join(rule["chains"])
        say(f"Pools of ${rule['min_tvl']:,.0f} or more on {chains}: {state['status']}", "bold")
        say(_counts(state))
    else:
        say("No pools are followed by rule. Those that were stored stay.")
    for key, label in (("dropped", "No longer meet the rule"), ("deleted", "Deleted, so left out")):
        if state[key]:
            say(f"{label}: {', '.join(state[key])}.")
    _warn_of_failures(state)
    if state["error"]:
        warn(state["error"])


def _show_found(found: Json) -> None:
    if not (items := found["items"]):
        say("No pool matches. Give a whole symbol, such as crvUSD, or try another --chain.")
        return
    columns: Columns = {
        "Pool": lambda row: row["name"] + " (stored)" * bool(row["stored_as"]),
        "Coins": lambda row: "/".join(row["coins"]),
        "Unit": lambda row: row["denomination"],
        "TVL, $": lambda row: f"{row['tvl']:,.0f}",
        "Chain": lambda row: row["chain"],
        "Address": lambda row: row["address"],
    }
    print_table(columns, items, left=columns.keys() - {"TVL, $"})
    if found["total"] > len(items):
        say(f"These are the largest {len(items)} of {found['total']}.")
    say("Add one with `curvecast sync POOL --chain CHAIN --address ADDRESS`.")

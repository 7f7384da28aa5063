"""The API's replies as tables for people."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from app.cli.terminal import Columns, Json, print_table, reason, say, warn

SIMULATED = "Simulated data: this says nothing about real markets."


def _cell(key: str, form: str = "") -> Callable[[Json], Any]:
    return lambda row: None if row.get(key) is None else format(row[key], form)


def _range(low: str, high: str, form: str) -> Callable[[Json], Any]:
    return lambda row: (
        None if None in (row[low], row[high]) else f"{row[low]:{form}} to {row[high]:{form}}"
    )


def _time(key: str) -> Callable[[Json], Any]:
    return lambda row: row[key][:16].replace("T", " ")


def uploads(reply: Json) -> None:
    columns: Columns = {
        "Series": lambda row: row["name"] + " (simulated)" * row["simulated"],
        **{key.title(): _cell(key, ",") for key in ("added", "updated", "unchanged", "skipped")},
        "First": lambda row: row["first"][:10],
        "Last": lambda row: row["last"][:10],
        "Columns read": lambda row: f"{row['time_column']}, {row['value_column'] or 'yields'}",
    }
    rows = [each | file["read"] for file in reply["items"] for each in file["items"]]
    print_table(columns, rows, left=("Series", "Columns read"))
    for file in reply["items"]:
        how = file["read"]
        scaled = [f"Prices were divided by {how['scale']:g}."] * (how["scale"] != 1)
        order = [f"Dates were read as {how['date_order']}."] * (how["date_order"] in ("dmy", "mdy"))
        for note in [*scaled, *order, *how["notes"]]:
            say(f"{file['file']}: {note}")
    for each in (each for each in rows if each["removed"]):
        say(f"{each['name']}: {each['removed']:,} stored rows were removed.")


def removal(reply: Json) -> None:
    say(f"{reply['name']}: {reply['removed']:,} removed, {reply['observations']:,} left.")


def syncs(reply: Json) -> None:
    columns = {"Series": _cell("name"), "Status": _cell("status"), "Added": _cell("added", ",")}
    print_table(columns, reply["items"], left=("Series", "Status"))


def leaderboard(board: Json) -> None:
    most = max(row["series_count"] for row in board["rows"])
    scope = board["series"] or f"{most} series"
    say(
        f"Benchmark {board['benchmark']}: {scope}, {board['protocol']} protocol, "
        f"{board['target'].replace('_', ' ')} {board['horizon_hours']} hours ahead"
        + f", with {', '.join(board['covariates'])}"
        * bool(board["covariates"]),
        "bold",
    )
    columns: dict[str, Callable[[Json], Any]] = {
        "#": _cell("rank"),
        "Model": lambda row: (
            row["model"] + "*" * (row["series_count"] < most) + " (outside)" * row["outside"]
        ),
        "Skill": _cell("skill", "+.1%"),
        "95% interval": _range("skill_lower", "skill_upper", "+.0%"),
        "Verdict": _cell("verdict"),
        "MAE": _cell("mae", "#.4g"),
        "RMSE": _cell("rmse", "#.4g"),
        "Bias": _cell("bias", "+#.3g"),
    }
    if board["target"] == "total_yield":
        columns |= {
            "Coverage": _cell("coverage", ".1%"),
            "Fall skill": _cell("brier_skill", "+.1%"),
        }
    else:
        columns |= {"Direction": _cell("directional_accuracy", ".1%")}
    if board["sort"] not in ("skill", "mae", "rmse", "directional_accuracy"):
        columns[board["sort"]] = _cell(board["sort"], ".4g")
    print_table(columns, board["rows"], left=("Model", "Verdict"))
    say(f"Errors: {board['unit']}. Skill: the share of {board['reference']}'s error removed.")
    if any(row["series_count"] < most for row in board["rows"]):
        say("* Finished on only some of the series.")
    if board["caution"]:
        say(board["caution"], "yellow")
    _mark_simulated(board)


def importance(found: Json) -> None:
    say("How much test error rises when a family of features is shuffled", "bold")
    columns: Columns = {
        "Model": _cell("model"),
        "Family": _cell("family"),
        "Rise": _cell("importance", "+.1%"),
        "Range over series": _range("lowest", "highest", "+.1%"),
    }
    print_table(columns, found["items"], left=("Model", "Family"))


def failures(failed: list[Json]) -> None:
    """One line for each cause, since a short series fails every model alike."""
    by_cause = defaultdict(list)
    for each in failed:
        by_cause[each["series"] or "all the series", each["reason"]].append(each["model"])
    for (series, cause), models in by_cause.items():
        warn(f"Failed on {series} ({', '.join(dict.fromkeys(models))}): {cause}")


def forecast(reply: Json) -> None:
    source = f", from benchmark {reply['benchmark']}" if reply["benchmark"] else ""
    say(f"{reply['name']}: {reply['model']}{source}", "bold")
    columns: Columns = {
        "": _cell("label"),
        "Value": _cell("value"),
        f"{reply['level']:.0%} interval": lambda row: row.get("range", ""),
    }
    # The index of total yield is no price that anyone could look up.
    rows = [] if reply["target"] == "total_yield" else _price_rows(reply)
    if reply["kind"] == "pool":
        span = _range("apy_lower_pct", "apy_upper_pct", ".2f")(reply)
        rows += [
            {"label": "Median APY, %", "value": _cell("apy_pct", ".2f")(reply), "range": span},
            {"label": "Expected APY, %", "value": _cell("expected_apy_pct", ".2f")(reply)},
            *({"label": f"  {part}", "value": _part(part)(reply)} for part in reply["parts"] or ()),
        ]
    print_table(columns, rows, left=[""])
    say(reply["explanation"])
    say(reply["meaning"])
    if reply["borrowed"]:
        say("Run `curvecast benchmark` to test it against the baseline.", "yellow")
    if reply["flags"]:
        say(f"Flagged: {', '.join(reply['flags'])}.", "red")
    _mark_simulated(reply)


def _price_rows(reply: Json) -> list[Json]:
    return [
        {"label": f"Last, {_time('as_of')(reply)} UTC", "value": f"{reply['last']:.9g}"},
        {
            "label": f"Forecast, {_time('target_time')(reply)} UTC",
            "value": f"{reply['forecast']:.9g}",
            "range": _range("lower", "upper", ".9g")(reply),
        },
        {"label": "Baseline's forecast", "value": f"{reply['baseline']:.9g}"},
        {"label": "Return, %", "value": f"{reply['return_pct']:+.4f}"},
    ]


def _part(name: str) -> Callable[[Json], str]:
    return lambda row: _cell(name, ".2f")(row["parts"]) or "unknown"


def unranked(pools: list[Json]) -> None:
    for each in pools:
        warn(reason(each))


def ranking(ranked: Json) -> None:
    if not (items := ranked["items"]):
        return
    parts: Columns = {name.title(): _part(name) for name in items[0]["parts"] or ()}
    columns: Columns = {
        "#": _cell("rank"),
        "Pool": _cell("name"),
        "Expected APY %": _cell("expected_apy_pct", ".2f"),
        f"{items[0]['level']:.0%} interval": _range("apy_lower_pct", "apy_upper_pct", ".2f"),
        **parts,
        "Today": _cell("trailing_apy_pct", ".2f"),
        **({"Fall": _cell("fall_chance", ".0%")} if parts else {}),
        "Verdict": lambda row: "untested" if row["borrowed"] else row["verdict"],
        "As of (UTC)": _time("as_of"),
        "Flags": lambda row: ", ".join(row["flags"] + ["partial"] * row["partial"]),
    }
    boost = f", CRV boosted {ranked['boost']:g} times" * (ranked["boost"] != 1)
    say(f"The next {ranked['horizon_hours']} hours{boost}", "bold")
    print_table(columns, items, left=("Pool", "Verdict", "As of (UTC)", "Flags"))
    say(ranked["meaning"])
    if parts:
        say("Fall: the chance of over 20% less than today. Partial: ranked on its known parts.")
    _mark_simulated(ranked)


def plan(made: Json) -> None:
    say(made["explanation"], "bold")
    moves: Columns = {
        "Move": _cell("action"),
        "Pool": _cell("name"),
        "USD": _cell("amount_usd", ",.0f"),
        "Slippage": lambda row: _cell("slippage_usd", ",.2f")(row) or "unknown",
    }
    allocations: Columns = {
        "Pool": _cell("name"),
        "Now": _cell("held_usd", ",.0f"),
        "Planned": _cell("amount_usd", ",.0f"),
        "Your APY %": _cell("expected_apy_pct", ".2f"),
        f"{made['level']:.0%} interval": _range("apy_lower_pct", "apy_upper_pct", ".2f"),
        "Pool's APY %": _cell("pool_apy_pct", ".2f"),
        "Of its TVL": _cell("tvl_share", ".1%"),
        "Income": _cell("expected_income_usd", ",.2f"),
        "Flags": lambda row: ", ".join(row["flags"] + ["partial"] * row["partial"]),
    }
    for columns, rows in ((moves, made["moves"]), (allocations, made["allocations"])):
        if rows:
            say("")
            print_table(columns, rows, left=("Move", "Pool", "Flags"))
    say("")
    say(" ".join(made["assumptions"]))


def events(found: Json) -> None:
    columns: Columns = {
        "Event": _cell("kind"),
        "Known from (UTC)": _time("start"),
        "Until": lambda row: _time("end")(row) if row["end"] else "in force",
        "What happened": _cell("message"),
    }
    if found["items"]:
        print_table(columns, found["items"], left=columns)
    else:
        say("No events.")
    _mark_simulated(found)


def findings(reply: Json) -> None:
    columns: Columns = {
        "Result": lambda row: "ok" if row["ok"] else "FAILED",
        **{key.title(): _cell(key) for key in ("service", "assumption", "detail")},
    }
    print_table(columns, reply["items"], left=columns)


def _mark_simulated(reply: Json) -> None:
    if reply["simulated"]:
        say(SIMULATED, "yellow")

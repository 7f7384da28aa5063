"""The options that several commands share, and the connection that `--url` chooses."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Context, Option

from app.errors import Invalid
from app.forecasting.targets import Kind, TargetName

if TYPE_CHECKING:
    from app.client.api import Client
    from app.settings import Settings

Url = Annotated[
    str | None,
    Option(
        "--url",
        envvar="CURVECAST_URL",
        help="A running server; its key goes in CURVECAST_API_KEY. By default, the local database.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on standard output.")]
OfKind = Annotated[Kind, Option("--kind", help="What the series are.")]
Simulated = Annotated[bool, Option("--simulated", help="Mark the files' data as made up.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace stored values that differ.")]
Replace = Annotated[
    bool, Option("--replace", help="Swap the whole stored history. The track record is kept.")
]
Benchmark = Annotated[
    int | None, Option(min=1, help="Its id. By default, the newest real, standard one.")
]
Reference = Annotated[
    str | None, Option(help="The model to measure skill against. By default the naive baseline.")
]
Series = Annotated[str | None, Option(help="Only this pool or coin.")]
Level = Annotated[float | None, Option(help="The interval's coverage: 0.9 by default.")]
Target = Annotated[
    TargetName | None, Option(help="total_yield adds staking and rewards. By default, the price.")
]
Model = Annotated[str, Option(help="A trained model, or several to average.")]
Horizon = Annotated[int | None, Option(help="Up to 720. By default 24, or the named benchmark's.")]
Boost = Annotated[float | None, Option(help="Your veCRV boost of CRV rewards, from 1 to 2.5.")]
OnlyDenomination = Annotated[str | None, Option(help="Rank only pools in USD, ETH or the like.")]
MinTvl = Annotated[float | None, Option(help="Only pools that hold this many dollars.")]
IncludeFlagged = Annotated[
    bool, Option("--include-flagged", help="Also pools that are in a run or had a loss.")
]
Models = Annotated[str | None, Option(help="Names, with commas. The baselines are always added.")]
Seed = Annotated[int, Option(help="The same seed and data give the same numbers.")]
Repeats = Annotated[int, Option(help="Seeds over which each stochastic model is averaged.")]
Tune = Annotated[int, Option(help="Trials of settings for each model and series.")]

_PANEL = "How the files are read"
Column = Annotated[str | None, Option(help="A name, or a position from 1.", rich_help_panel=_PANEL)]
DateOrder = Annotated[Literal["dmy", "mdy", "ymd"] | None, Option(rich_help_panel=_PANEL)]
Decimal = Annotated[Literal[".", ","] | None, Option(rich_help_panel=_PANEL)]
Scale = Annotated[float | None, Option(help="What to divide prices by.", rich_help_panel=_PANEL)]
Rates = Annotated[
    Literal["percent", "fraction"] | None,
    Option(help="The unit of APYs and APRs that give none.", rich_help_panel=_PANEL),
]
Timezone = Annotated[
    str | None, Option(help="Of times with no zone, as in Europe/Paris.", rich_help_panel=_PANEL)
]
Covariates = Annotated[
    str | None, Option(help="Further numeric columns to keep, with commas.", rich_help_panel=_PANEL)
]
Candles = Annotated[
    bool | None, Option(help="Whether each time is a candle's opening.", rich_help_panel=_PANEL)
]
_FOR_UPLOADS = {
    *("simulated", "overwrite", "replace", "name", "denomination"),
    *("time_column", "value_column", "series_column", "sheet"),
    *("date_order", "decimal", "scale", "rates", "timezone", "candles"),
}


def upload_options(command: Context) -> dict[str, Any]:
    """Those of a command's options that go with each file."""
    return {name: value for name, value in command.params.items() if name in _FOR_UPLOADS}


def query(command: Context, *others: str) -> dict[str, Any]:
    """A command's options as a call's query, without `others` and those about the connection."""
    left_out = {"url", "as_json", "out", *others}
    return {name: value for name, value in command.params.items() if name not in left_out}


def connect(url: str | None) -> AbstractContextManager["Client"]:
    if url:
        from app.client.api import remote

        return remote(url, os.environ.get("CURVECAST_API_KEY"))
    from app.client.local import local

    return local(settings())


def settings() -> "Settings":
    from app import logs
    from app.client.local import local_settings

    chosen = local_settings()
    logs.configure(chosen.log_level)
    return chosen


def listed(names: str | None) -> list[str] | None:
    return None if names is None else [each.strip() for each in names.split(",") if each.strip()]


def data_files(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the data files directly in it."""
    from app.client.api import PACKED_SUFFIXES, TABLE_SUFFIXES

    files, suffixes = [], TABLE_SUFFIXES + PACKED_SUFFIXES
    for path in paths:
        if not path.is_dir():
            files.append(path)
        elif found := [each for each in path.glob("[!.]*") if each.suffix.lower() in suffixes]:
            files += sorted(found)
        else:
            raise Invalid(f"{path} holds no data file ({', '.join(suffixes)}).")
    return files

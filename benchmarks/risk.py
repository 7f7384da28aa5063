"""Count the risk warnings on real pools: in two runs, and in times that were mostly calm."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from unittest.mock import patch

import pandas as pd

from app.forecasting.events import normal, pairs, runs
from app.forecasting.events.detectors import Event, EventKind, events
from app.forecasting.events.episodes import Episode, merged
from app.forecasting.events.history import History
from app.forecasting.targets import TOTAL_YIELD
from app.forecasting.total_yield.index import to_series
from app.sources.files import ReadOptions, read_file
from app.times import YEAR, iso_date

RUN: tuple[EventKind, ...] = ("imbalance", "off_peg")
CALM = "balances/2022h2/*.csv"
RUNS = "balances/runs/*.csv"
MAY_2022 = pd.Timestamp("2022-05-01", tz="UTC").value // 1000
THRESHOLDS = (
    (pairs, ("SURPLUS_OF_TWO", "SURPLUS_OF_MORE", "DISCOUNT", "DAILY_MOVE_NEAR_PAR", "GLITCH")),
    (runs, ("AT_PAR", "AT_PAR_FACTOR", "DRAINED", "COLLAPSED")),
    (normal, ("NORMAL_DAYS", "SETTLING_DAYS", "COOLING_OFF")),
)


def as_upload(file: Path) -> bytes:
    """A file of balances alone gains a flat virtual price."""
    table = pd.read_csv(file)
    if not {"virtual_price", "base_apy_pct"} & {*table}:
        table["virtual_price"] = 1.0
    return table.to_csv(index=False).encode()


@dataclass(frozen=True)
class Pool:
    name: str
    history: History

    @classmethod
    def read(cls, file: Path) -> Self:
        (frame,) = read_file(as_upload(file), "pool", ReadOptions()).frames.values()
        return cls(file.stem, History.of(to_series(file.stem, TOTAL_YIELD, frame)))

    @property
    def span(self) -> int:
        return int(self.history.series.times[-1] - self.history.series.times[0])

    def flagged(self, found: Sequence[Event]) -> list[int]:
        """The length of each stretch in which any of the events was in force."""
        newest = int(self.history.series.times[-1])
        stretches = merged(Episode(each.start, each.end, "") for each in found)
        return [(each.end or newest) - each.start for each in stretches]


def rates(pools: Sequence[Pool], kinds: Sequence[EventKind] = RUN) -> dict[str, float]:
    found = [events(pool.history, kinds) for pool in pools]
    lengths = [each for pool, own in zip(pools, found, strict=True) for each in pool.flagged(own)]
    span = sum(pool.span for pool in pools)
    return {
        "pool-years": span / YEAR,
        "events": sum(map(len, found)),
        "a pool-year": sum(map(len, found)) * YEAR / span,
        "merged": len(lengths) * YEAR / span,
        "% of time": 100 * sum(lengths) / span,
    }


def warnings_of_runs(pools: Sequence[Pool]) -> Iterator[tuple[str, str]]:
    for pool in pools:
        found = [each for each in events(pool.history, RUN) if each.start >= MAY_2022]
        stretches = merged(Episode(each.start, each.end, "") for each in found)
        dates = [f"{iso_date(a)} to {iso_date(b) if b else 'the end'}" for a, b, _ in stretches]
        yield pool.name, ", ".join(dates) or "missed"


def with_moved_thresholds(calm: Sequence[Pool], in_runs: Sequence[Pool]) -> pd.DataFrame:
    table = {}
    for module, names in THRESHOLDS:
        for name in names:
            value = getattr(module, name)
            for factor in (0.75, 1.25):
                with patch.object(module, name, type(value)(value * factor)):
                    table[name, factor] = rates(calm) | dict(warnings_of_runs(in_runs))
    return pd.DataFrame.from_dict(table, orient="index").drop(columns="pool-years")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds balances/, pools/ and yields/")
    folder = parser.parse_args().folder
    patterns = (CALM, RUNS, "pools/*.csv", "yields/curve-*.csv")
    groups = {each: [*map(Pool.read, sorted(folder.glob(each)))] for each in patterns}
    if not all(groups.values()):
        parser.error(f"{folder} must hold {', '.join(patterns)}")
    calm, in_runs = groups[CALM], groups[RUNS]
    groups[RUNS] = [Pool(each.name, each.history.until(MAY_2022)) for each in in_runs]

    for name, dates in warnings_of_runs(in_runs):
        print(f"{name} is flagged from {dates}")
    table = {}
    for pattern, pools in groups.items():
        with_coins = [pool for pool in pools if len(pool.history.series.balances)]
        table[pattern, " and ".join(RUN)] = rates(with_coins)
        table[pattern, "outflow"] = rates(pools, ["outflow"])
        table[pattern, "yield_drop"] = rates(pools, ["yield_drop"])
    print("\nThe files of runs count up to May 2022.")
    print(pd.DataFrame.from_dict(table, orient="index").round(2).to_string())
    others = [rates([each for each in calm if each is not out])["a pool-year"] for out in calm]
    print(f"\nWith any one calm pool left out: {min(others):.2f} to {max(others):.2f} a pool-year.")
    print("\nWith each threshold moved by a quarter:")
    print(with_moved_thresholds(calm, in_runs).round(2).to_string())


if __name__ == "__main__":
    main()

"""Score forecasts of total yield a day, a week and a month ahead, on a folder of yield histories.

Outcomes and today's rate are computed here from the files, and not taken from the server.
"""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from benchmarks.accuracy import DAY, HOUR, Floats, epoch_seconds
from benchmarks.serving import leaderboard_of, serving, upload_all
from tests.support.server import Server

YEAR = 365 * DAY
HORIZON_DAYS = (1, 7, 30)
LONGEST_STEP = 3 * DAY
FEWEST_ORIGINS = 40
FALL = 0.2
ROUNDING = 1e-9
METHOD = (
    "Error is the MAE of the mean rate over the horizon, relative to that of today's rate, as a "
    "geometric mean over pools. Coverage, of the 90% interval, and the Brier scores are means over "
    "pools, and expected over earned is their median. The origins are the later half of those "
    "with a week behind them and no gap ahead."
)


@dataclass(frozen=True)
class Pool:
    seconds: Floats
    rates: Floats
    """Log growth in a year. Each pays for the step before it, unless that is a gap."""

    @classmethod
    def read(cls, file: Path) -> Self:
        table = pd.read_csv(file)
        rates = np.log1p(table["base_apy_pct"] / 100) + table["reward_apr_pct"] / 100
        return cls(epoch_seconds(table["timestamp"]), np.asarray(rates))

    def mean(self, values: Floats | float, starts: Floats, span: int) -> Floats:
        """Over the span after each start. A gap counts as 0."""
        steps = np.diff(self.seconds, prepend=self.seconds[0])
        totals = np.cumsum(values * steps * (steps <= LONGEST_STEP))
        return np.diff(np.interp([starts, starts + span], self.seconds, totals), axis=0)[0] / span

    def outcomes(self, horizon: int) -> pd.DataFrame:
        """By test origin, today's rate and the rate that was earned."""
        times, week = self.seconds, 7 * DAY
        sound = (self.mean(1, times, horizon) >= 0.999) & (self.mean(1, times - week, week) >= 0.8)
        sound &= (times >= times[0] + week) & (times + horizon <= times[-1])
        columns = {"today": self.rates, "earned": self.mean(self.rates, times, horizon)}
        rows = pd.DataFrame(columns, index=times)[sound]
        return rows.iloc[len(rows) // 2 if len(rows) >= FEWEST_ORIGINS else len(rows) :]


def pool_scores(
    outcomes: pd.DataFrame, predictions: pd.DataFrame, horizon: int
) -> dict[str, float]:
    """Empty for a pool whose rate never changes, which cannot rank forecasters."""
    predictions.index = pd.Index(epoch_seconds(predictions["origin"]))
    rows = outcomes.join(predictions, how="inner")
    median, expected, lower, upper = (
        np.log(rows[name] / rows["last"]) * YEAR / horizon
        for name in ("forecast", "expected", "lower", "upper")
    )
    earned, fell = rows["earned"], rows["earned"] < (1 - FALL) * rows["today"]
    if not (reference := (rows["today"] - earned).abs().mean()) >= 1e-6:
        return {}
    return {
        "origins": len(rows),
        "missing": len(outcomes) - len(rows),
        "error": np.clip((median - earned).abs().mean() / reference, 0.01, 100),
        "coverage": earned.between(lower - ROUNDING, upper + ROUNDING).mean(),
        "expected": expected.sum() / max(earned.sum(), ROUNDING),
        "chance": rows["fall_chance"].mean(),
        "fell": fell.mean(),
        "brier": ((rows["fall_chance"] - fell) ** 2).mean(),
    }


def overall(pools: pd.DataFrame) -> dict[str, str]:
    brier, fall_rate = pools["brier"].mean(), pools["fell"].mean()
    base_brier = fall_rate * (1 - fall_rate)
    return {
        "Pools": str(len(pools)),
        "Origins": f"{pools['origins'].sum():,}",
        "Not predicted": f"{pools['missing'].sum():,}",
        "Error": f"{np.exp(np.log(pools['error']).mean()):.3f}",
        "Coverage": f"{pools['coverage'].mean():.1%}",
        "Expected / earned": f"{pools['expected'].median():.3f}",
        "Mean chance": f"{pools['chance'].mean():.1%}",
        "Fell": f"{fall_rate:.1%}",
        "Brier": f"{brier:.3f}",
        "Base rate's": f"{base_brier:.3f}",
        "Brier skill": f"{1 - brier / base_brier:.1%}",
    }


def measure(server: Server, pools: dict[str, Pool], days: int) -> list[dict[str, str]]:
    """A row for `auto` on all the pools, one on each family of files, and one for a baseline."""
    horizon = days * DAY
    outcomes = {name: each for name in pools if len(each := pools[name].outcomes(horizon))}
    request = {"target": "total_yield", "horizon_hours": horizon // HOUR, "test_share": 0.6}
    board = leaderboard_of(server, pools=[*outcomes], models=["auto"], **request)

    def scores(model: str) -> pd.DataFrame:
        path = f"/benchmarks/{board['benchmark']}/predictions"
        found = {name: server.get(path, series=name, model=model)["items"] for name in outcomes}
        each = {n: pool_scores(outcomes[n], pd.DataFrame(found[n]), horizon) for n in outcomes}
        return pd.DataFrame.from_dict({n: s for n, s in each.items() if s}, orient="index")

    auto = scores("auto")
    families = auto.groupby(auto.index.str.partition("-").get_level_values(0))
    groups = {"`auto`": auto, **{f"`auto` on {name}": each for name, each in families}}
    groups["`trailing_7d`"] = scores("trailing_7d")
    return [{"Days": str(days), "Model": name, **overall(each)} for name, each in groups.items()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.total_yield", description=__doc__)
    columns = "`timestamp`, `base_apy_pct`, `reward_apr_pct` and `tvl_usd`"
    parser.add_argument("folder", type=Path, help=f"a CSV for each pool, with {columns}")
    folder = parser.parse_args().folder
    if not (files := sorted(folder.glob("*.csv"))):
        parser.error(f"{folder} has no CSV files.")

    pools = {file.stem: Pool.read(file) for file in files}
    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch)) as server:
        upload_all(server, {file.stem: file.read_bytes() for file in files}, simulated=False)
        rows = [row for days in HORIZON_DAYS for row in measure(server, pools, days)]
    lines = [[*rows[0]], ["---"] * len(rows[0]), *([*row.values()] for row in rows)]
    print(METHOD, "", *(f"| {' | '.join(line)} |" for line in lines), sep="\n")


if __name__ == "__main__":
    main()

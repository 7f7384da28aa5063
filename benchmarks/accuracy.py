"""Score `auto` and `xgboost` beside AutoETS and Chronos-2, on the same origins, a day ahead.

Outcomes and the baseline are computed here from the files, and not taken from the server.
"""

import argparse
import statistics
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.peers import CORES, Json
from benchmarks.programs import peers_python, run_program
from benchmarks.serving import leaderboard_of, serving, upload_all

Floats = NDArray[np.float64]
HOUR, DAY = 3_600, 86_400
BASIS_POINTS = 1e4
CONTEXT = 512
ROUNDING = 1e-8  # Basis points. A price's last digit decides neither coverage nor a ratio.
OURS = ("auto", "xgboost")
METHOD = (
    "MAE of log growth over 24 hours, relative to that of repeating the last 24 hours' growth. "
    "Lower is better. The origins are the test rows of a `standard` benchmark. "
    "AutoETS is refitted on the log price at each origin, and Chronos-2 reads trailing 24-hour "
    f"growth; each sees {CONTEXT} steps at most. Coverage is of the 90% intervals. "
    "The last row has the geometric mean of the errors, and the mean of the coverages."
)


@dataclass(frozen=True)
class Pool:
    seconds: Floats
    levels: Floats

    @classmethod
    def read(cls, file: Path) -> Self:
        table = pd.read_csv(file)
        seconds = epoch_seconds(table["timestamp"])
        order = seconds.argsort()
        return cls(seconds[order], _level(table["virtual_price"])[order])

    def at(self, seconds: Floats) -> Floats:
        return np.interp(seconds, self.seconds, self.levels)

    def known_at(self, origins: Floats) -> Json:
        """The peers' input. They need even steps, so these are counted back from each origin."""
        steps = max(round(DAY / max(float(np.median(np.diff(self.seconds))), HOUR)), 1)
        back = np.arange(CONTEXT + steps)[::-1] * DAY / steps
        grids = [origin - back[back <= origin - self.seconds[0]] for origin in origins]
        histories = [(self.at(grid) - self.at(grid[-1:])).tolist() for grid in grids]
        return {"steps_a_day": steps, "histories": histories}


@dataclass(frozen=True)
class Scores:
    origins: int
    errors: dict[str, float]
    coverage: dict[str, float]


def our_predictions(files: list[Path], simulated: bool) -> dict[str, dict[str, pd.DataFrame]]:
    """By pool, then by model."""
    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch)) as server:
        contents = {file.stem: file.read_bytes() for file in files}
        names = upload_all(server, contents, simulated=simulated)
        path = f"/benchmarks/{leaderboard_of(server, models=OURS)['benchmark']}/predictions"
        return {
            name: {
                model: pd.DataFrame(server.get(path, series=name, model=model)["items"])
                for model in OURS
            }
            for name in names
        }


def shared_origins(ours: Mapping[str, pd.DataFrame]) -> Floats:
    first, *others = (epoch_seconds(each["origin"]) for each in ours.values())
    if not all(np.array_equal(first, each) for each in others):
        raise RuntimeError("Our models were not tested on the same origins.")
    return first


def score(pool: Pool, ours: Mapping[str, pd.DataFrame], peers: Json) -> Scores:
    origins = shared_origins(ours)
    before, now, after = (pool.at(origins + shift) for shift in (-DAY, 0, DAY))
    growths = {model: _level(each["forecast"]) - now for model, each in ours.items()} | peers

    def error(growth: Any) -> float:
        return float(np.abs(now + growth - after).mean()) + ROUNDING

    def coverage(rows: pd.DataFrame) -> float:
        outside = np.maximum(_level(rows["lower"]) - after, after - _level(rows["upper"]))
        return float((outside <= ROUNDING).mean())

    ratios = {model: error(growth) / error(now - before) for model, growth in growths.items()}
    return Scores(
        len(origins),
        {model: min(max(ratio, 0.01), 100) for model, ratio in ratios.items()},  # As skill is.
        {model: coverage(rows) for model, rows in ours.items()},
    )


def overall(pools: list[Scores]) -> Scores:
    return Scores(
        sum(each.origins for each in pools),
        {
            model: statistics.geometric_mean(each.errors[model] for each in pools)
            for model in pools[0].errors
        },
        {model: statistics.fmean(each.coverage[model] for each in pools) for model in OURS},
    )


def markdown(scores: Mapping[str, Scores]) -> str:
    total = overall(list(scores.values()))
    models = [f"`{model}`" if model in OURS else model for model in total.errors]
    header = ["Pool", "Origins", *models, *(f"`{model}` coverage" for model in OURS)]
    rows = [
        [
            name,
            f"{each.origins:,}",
            *(f"{error:.3f}" for error in each.errors.values()),
            *(f"{share:.1%}" for share in each.coverage.values()),
        ]
        for name, each in [*scores.items(), ("**All**", total)]
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def epoch_seconds(stamps: Iterable[str]) -> Floats:
    moments = pd.to_datetime(list(stamps), format="ISO8601", utc=True)
    return (moments - pd.Timestamp(0, tz="UTC")).total_seconds().to_numpy()


def _level(prices: "pd.Series[float]") -> Floats:
    return BASIS_POINTS * np.log(prices.to_numpy())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="a CSV for each pool, with `timestamp` and `virtual_price`"
    )
    parser.add_argument("--simulated", action="store_true", help="the pools are not real")
    options = parser.parse_args()
    if not (files := sorted(options.folder.glob("*.csv"))):
        parser.error(f"{options.folder} has no CSV files.")

    pools = {file.stem: Pool.read(file) for file in files}
    ours = our_predictions(files, options.simulated)
    job = {name: pool.known_at(shared_origins(ours[name])) for name, pool in pools.items()}
    peers, _ = run_program(peers_python(), "peers.forecasters", job, threads=CORES)
    scores = {name: score(pool, ours[name], peers[name]) for name, pool in pools.items()}
    print(f"{'The pools are simulated. ' * options.simulated}{METHOD}\n\n{markdown(scores)}")


if __name__ == "__main__":
    main()

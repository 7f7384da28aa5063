"""How much a planted driver cuts xgboost's error: python -m benchmarks.covariates [FIRST_SEED]"""

import sys
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from app.forecasting.arrays import Floats
from app.forecasting.data.covariates import covariate_column
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import scored_rows
from app.forecasting.data.series import Series
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE, VIRTUAL_PRICE
from app.forecasting.training.local_models import evaluate
from app.times import DAY

# From standard noise and the rows in a day, the covariate and the signal that growth follows.
DRIVERS: dict[str, Callable[[Floats, int], tuple[Floats, Floats]]] = {
    "level": lambda z, _: (z + 5, z),
    "logarithm": lambda z, _: (np.exp(z), z),
    "change": lambda z, _: (z.cumsum(), z),
    "return": lambda z, rows: (np.exp(0.03 * z.cumsum() / rows**0.5), z),
    "level, two days earlier": lambda z, rows: (z, np.roll(z, 2 * rows)),
    "sign": lambda z, _: (z, np.sign(z)),
    "absolute value": lambda z, _: (z, (np.abs(z) - 0.8) / 0.6),
    "nothing": lambda z, _: (np.random.default_rng(len(z)).permutation(z), z),
}
GROWTHS: dict[str, Callable[[Floats], Floats]] = {
    "additive": lambda signal: 1e-4 * (1 + 0.3 * signal),
    "multiplicative": lambda signal: 1e-4 * np.exp(0.6 * signal),
    "coin": lambda signal: 0.02 * signal,
}
SHAPES = [(1, 200), (1, 400), (1, 1500), (4, 400), (4, 1200), (24, 1500)]  # Rows a day, and in all.


def planted(seed: int, driver: str, growth: str, daily_rows: int, rows: int) -> Series:
    """Growth follows the signal a day later, with noise of a tenth to three tenths its size."""
    random = np.random.default_rng(seed)
    memory = random.choice([0, 0, 0.7, 0.9]) ** (1 / daily_rows)
    noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=rows))
    covariate, signal = DRIVERS[driver](noise, daily_rows)
    signal = np.roll(signal, daily_rows) * random.choice([-1, 1])
    steps = GROWTHS[growth](signal + random.uniform(0.1, 0.3) * random.normal(size=rows))
    times = 19_000 * DAY + np.arange(rows) * (DAY // daily_rows)
    extras = {covariate_column("driver"): covariate * 10.0 ** random.integers(-6, 9)}
    target = COIN_PRICE if growth == "coin" else VIRTUAL_PRICE
    return Series("planted", target, times, np.exp(steps.cumsum() / daily_rows), extras)


def error(series: Series, covariates: list[str]) -> float:
    design = Design.of(series, Spec(series.target, covariates=covariates))
    rows = scored_rows(evaluate("xgboost", {"seed": 0}, design, 0, 1).predictions)
    return float(np.abs(rows["forecast"] - rows["actual"]).mean())


def main(first_seed: int) -> None:
    cuts = []
    for seed, (driver, growth, shape) in enumerate(product(DRIVERS, GROWTHS, SHAPES), first_seed):
        series = planted(seed, driver, growth, *shape)
        cuts.append((driver, 100 * (1 - error(series, ["driver"]) / error(series, []))))
    by_driver = pd.DataFrame(cuts, columns=["driver", "cut"]).groupby("driver", sort=False)["cut"]
    print(
        by_driver.agg(median="median", worst="min", reach_40=lambda cut: (cut >= 40).sum()).round(1)
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)

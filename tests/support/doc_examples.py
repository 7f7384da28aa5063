"""The examples in the docs, and the files that they expect to find."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from app.sources.files import observations_csv
from tests.support.server import pool

ROOT = Path(__file__).parents[2]
PLUG_IN = ROOT / "examples" / "ridge-plug-in"


def examples(page, language):
    text = (ROOT / "docs" / page).read_text()
    blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert blocks, f"{page} has no {language} example"
    return blocks


def add_files(folder):
    for name in ("my-pools", "my-coins"):
        (folder / name).mkdir()
    for seed, name in enumerate(("steth", "frxeth")):
        table = observations_csv(pool(seed, days=40), "pool")
        (folder / "my-pools" / f"{name}.csv").write_bytes(table)
    days = pd.date_range("2020-09-01", "2022-05-31")
    closes = 100 * np.exp(np.random.default_rng(0).normal(0, 0.03, len(days)).cumsum())
    coin = pd.DataFrame({"date": days, "close": closes})
    coin.to_csv(folder / "my-coins" / "eth.csv", index=False)
    coin[:12].to_csv(folder / "prices.csv", index=False, date_format="%d/%m/%Y")
    return folder

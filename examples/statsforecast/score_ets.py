"""Put statsforecast's AutoETS on a benchmark's leaderboard: python score_ets.py URL BENCHMARK_ID"""

import json
import sys
from urllib.parse import quote
from urllib.request import urlopen

import numpy as np
import pandas as pd
from statsforecast.models import AutoETS

url, benchmark = sys.argv[1:]
path = f"{url}/benchmarks/{benchmark}"
origins = pd.read_csv(f"{path}/origins?format=csv", parse_dates=["origin", "target_time"])

for name, own in origins.groupby("series"):
    history = f"{url}/pools/{quote(str(name))}/observations?format=csv"
    prices = pd.read_csv(history, index_col="timestamp", parse_dates=True)["virtual_price"]
    for row, origin, target_time in own[["origin", "target_time"]].itertuples():
        known = prices[:origin]  # Nothing after the origin: Curvecast cannot check this for you.
        step = known.index.to_series().diff().median()
        basis_points = 1e4 * np.log(known.to_numpy() / known.iloc[-1])
        ahead = AutoETS().forecast(basis_points, h=max(round((target_time - origin) / step), 1))
        origins.loc[row, "forecast"] = known.iloc[-1] * np.exp(ahead["mean"][-1] / 1e4)

table = origins[["series", "origin", "forecast"]].to_csv(index=False)
with urlopen(f"{path}/predictions?model=autoets", table.encode()) as reply:
    for each in json.load(reply)["rows"]:
        print(f"{each['model']:16} {each['skill']:+.1%}  {each['verdict']}")

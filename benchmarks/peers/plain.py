"""The Curve paper's four classical models, as a careful user of their libraries would write them.

It has Curvecast's features, split and settings, keeps its tensors in memory, and gives each core a
pool at a time. It makes no intervals and saves nothing.
"""

import copy
import time
from typing import Any

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn
from xgboost import XGBRegressor

from benchmarks.peers import CORES, Json, answer

DAY = 4  # The files have a row every six hours.
WEEK = 7 * DAY
LEVELS = ["volume_24h", "volume", "apy", "total_supply", "supply", "tvl"]


def features_of(pool: pd.DataFrame) -> pd.DataFrame:
    price, balances = pool["virtual_price"], pool.filter(like="_balance")
    amounts = pool.filter(regex="volume|supply")
    table = pool.filter(LEVELS).copy()
    for lag in (1, *range(DAY, WEEK + 1, DAY)):
        table[f"lag_{lag}"] = price.shift(lag)
    for lag in (1, DAY, WEEK):
        table[f"change_{lag}"] = price.diff(lag)
        table[f"log_return_{lag}"] = np.log(price / price.shift(lag))
    for span in (DAY, WEEK, 4 * WEEK):
        recent = price.rolling(span, min_periods=1)
        table[f"mean_{span}"], table[f"std_{span}"] = recent.mean(), recent.std()
        table[f"cv_{span}"] = table[f"std_{span}"] / table[f"mean_{span}"]
        table = table.join(amounts.rolling(span, min_periods=1).mean().add_suffix(f"_mean_{span}"))
    for lag in (DAY, WEEK):
        table = table.join(pool.filter(like="supply").pct_change(lag).add_suffix(f"_change_{lag}"))
    table["balance_ratio"] = balances.max(axis=1) / balances.sum(axis=1)
    table["imbalance"] = balances.max(axis=1) - balances.min(axis=1)
    moves = price.diff()
    table["rsi"] = 100 * moves.clip(lower=0).rolling(14).sum() / moves.abs().rolling(14).sum()
    clock = pd.to_datetime(pool["timestamp"], format="ISO8601").dt
    turns = {"hour": clock.hour / 24, "weekday": clock.weekday / 7, "month": clock.month / 12}
    for name, turn in turns.items():
        table[f"{name}_sin"] = np.sin(2 * np.pi * turn)
        table[f"{name}_cos"] = np.cos(2 * np.pi * turn)
    return table.loc[:, table.nunique() > 1]


class LSTM(nn.Module):
    def __init__(self, channels: int, steps: int, settings: Json) -> None:
        super().__init__()
        self.lstm = nn.LSTM(channels, settings["hidden"], settings["layers"], batch_first=True)
        self.output = nn.Linear(settings["hidden"], 1)

    def forward(self, windows: Tensor) -> Tensor:
        return self.output(self.lstm(windows)[0][:, -1]).squeeze(1)


class Transformer(nn.Module):
    def __init__(self, channels: int, steps: int, settings: Json) -> None:
        super().__init__()
        width = settings["hidden"]
        layer = nn.TransformerEncoderLayer(
            width,
            settings["heads"],
            settings["feed_forward"],
            settings["dropout"],
            batch_first=True,
        )
        self.embed, self.output = nn.Linear(channels, width), nn.Linear(width, 1)
        self.encoder = nn.TransformerEncoder(layer, settings["layers"])
        angles = torch.outer(torch.arange(steps), torch.logspace(0, -4, width // 2))
        self.positions = torch.cat([angles.sin(), angles.cos()], 1)

    def forward(self, windows: Tensor) -> Tensor:
        return self.output(self.encoder(self.embed(windows) + self.positions)[:, -1]).squeeze(1)


def train_network(
    network: nn.Module, settings: Json, early: list[Tensor], validation: list[Tensor]
) -> int:
    """Leaves the best epoch's weights in place, and gives the number of epochs run."""
    windows, target = early
    optimiser = torch.optim.Adam(network.parameters(), settings["learning_rate"], fused=True)
    least, best_epoch, best = np.inf, 0, network.state_dict()
    for epoch in range(1, settings["epochs"] + 1):
        network.train()
        for batch in torch.randperm(len(target)).split(settings["batch_size"]):
            optimiser.zero_grad()
            nn.functional.mse_loss(network(windows[batch]), target[batch]).backward()
            optimiser.step()
        network.eval()
        with torch.no_grad():
            error = nn.functional.mse_loss(network(validation[0]), validation[1]).item()
        if error < least:
            least, best_epoch, best = error, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= settings["patience"]:
            break
    network.load_state_dict(best)
    return epoch


def benchmark_pool(file: str, window: int, settings: Json) -> list[Json]:
    pool = pd.read_csv(file)
    table = features_of(pool)
    returns = 100 * pool["virtual_price"].pct_change(DAY).shift(-DAY).to_numpy()
    usable = np.arange(WEEK, len(pool) - DAY)
    known, test = np.split(usable, [int(0.8 * len(usable))])
    train = known[: 1 - DAY]  # The last few targets lie inside the test period.
    before, validation = np.split(train, [int(0.8 * len(train))])
    early = before[: 1 - DAY]
    x = np.nan_to_num(StandardScaler().fit(table.iloc[train]).transform(table))
    centre, spread = returns[train].mean(), returns[train].std()
    y = (returns - centre) / spread
    results = []

    def record(model: str, predictions: Any, **facts: int) -> None:
        forecast, actual = centre + spread * np.asarray(predictions), returns[test]
        scores = {
            "mae": np.abs(forecast - actual).mean(),
            "rmse": np.sqrt(((forecast - actual) ** 2).mean()),
            "directional_accuracy": (np.sign(forecast) == np.sign(actual)).mean(),
        }
        results.append({"model": model, "features": x.shape[1], **scores, **facts})

    forest = RandomForestRegressor(settings["random_forest"]["trees"], random_state=0)
    record("random_forest", forest.fit(x[train], y[train]).predict(x[test]))

    boosting = settings["xgboost"]
    boosters = [
        XGBRegressor(
            n_estimators=boosting["trees"],
            learning_rate=rate,
            early_stopping_rounds=boosting["patience"],
            n_jobs=1,
            **boosting["parameters"],
        ).fit(x[early], y[early], eval_set=[(x[validation], y[validation])], verbose=False)
        for rate in boosting["learning_rates"]
    ]
    record("xgboost", min(boosters, key=lambda each: each.best_score).predict(x[test]))

    def tensors(rows: Any) -> list[Tensor]:
        windows = x[rows[:, None] + np.arange(1 - window, 1)]
        return [torch.tensor(each, dtype=torch.float32) for each in (windows, y[rows])]

    for name, build in (("lstm", LSTM), ("transformer", Transformer)):
        torch.manual_seed(0)
        network = build(x.shape[1], window, settings[name])
        epochs = train_network(network, settings[name], tensors(early), tensors(validation))
        size = sum(each.numel() for each in network.parameters())
        record(name, network(tensors(test)[0]).detach(), epochs=epochs, parameters=size)
    return results


def main(job: Json) -> Json:
    started = time.perf_counter()
    pools = Parallel(CORES)(
        delayed(benchmark_pool)(file, job["window"], job["settings"]) for file in job["files"]
    )
    seconds = time.perf_counter() - started
    means = pd.DataFrame([row for pool in pools for row in pool]).groupby("model").mean()
    models = {model: row.dropna().to_dict() for model, row in means.iterrows()}
    return {"seconds": seconds, "pools": len(pools), "models": models}


if __name__ == "__main__":
    answer(main)

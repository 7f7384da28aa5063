"""AutoETS and Chronos-2, each given only what was known at an origin.

A history is the log price in basis points from the origin's, at even steps that end at the origin.
A forecast is the growth over the next day, which is `steps_a_day` of those steps.
"""

import numpy as np
import torch
from chronos import Chronos2Pipeline
from statsforecast.models import AutoETS

from benchmarks.peers import Json, answer

BATCH = 32


def auto_ets(histories: list[list[float]], steps: int) -> list[float]:
    """Chosen and fitted afresh at every origin, with a daily season among its choices."""
    model = AutoETS(season_length=steps)
    return [float(model.forecast(np.array(each), steps)["mean"][-1]) for each in histories]


def chronos(pipeline: Chronos2Pipeline, histories: list[list[float]], steps: int) -> list[float]:
    """The median forecast of trailing 24-hour growth."""
    growths = [np.subtract(each[steps:], each[:-steps]) for each in histories]
    quantiles, _ = pipeline.predict_quantiles(
        [torch.tensor(each, dtype=torch.float32) for each in growths],
        prediction_length=steps,
        quantile_levels=[0.5],
        batch_size=BATCH,
        cross_learning=False,  # Otherwise a later origin's history would inform an earlier one.
    )
    return [float(each[0, -1, 0]) for each in quantiles]


def main(job: Json) -> Json:
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2")
    return {
        name: {
            "AutoETS": auto_ets(pool["histories"], pool["steps_a_day"]),
            "Chronos-2": chronos(pipeline, pool["histories"], pool["steps_a_day"]),
        }
        for name, pool in job.items()
    }


if __name__ == "__main__":
    answer(main)

"""One call to the `curvecast` package, as a script would make it."""

import warnings

import pandas as pd

import curvecast
from benchmarks.peers import Json, answer


def main(job: Json) -> Json:
    # A call in which some fits failed only warns, and its time would flatter.
    warnings.filterwarnings("error", r"\d+ of the fits failed")
    getattr(curvecast, job["function"])(pd.read_parquet(job["file"]), simulated=True)
    return {}


if __name__ == "__main__":
    answer(main)

"""Training five networks on many series, beside Darts and neuralforecast."""

from collections.abc import Iterator

from benchmarks import samples
from benchmarks.harness import Line, Run, duration, times
from benchmarks.peers import Json
from benchmarks.peers.training import WINDOW
from benchmarks.programs import OUR_PYTHON, peers_python, run_program

BATCH = 64
_TRAINING = {"batch_size": BATCH, "learning_rate": 1e-3, "dropout": 0.0}
# The papers' sizes, but with torch's own tanh in the GRU and a head count that divides the TFT's
# width, since the peers offer no other. Epochs are set so that each takes a few seconds.
# At equal width and depth, the peers' Transformer and TFT also have a decoder's parameters.
MODELS: dict[str, Json] = {
    "lstm": {"epochs": 8, "layers": 2, "hidden": 64},
    "transformer": {"epochs": 4, "layers": 2, "heads": 8, "hidden": 128, "feed_forward": 256},
    "gru": {"epochs": 8, "hidden": 75},
    "tcn": {"epochs": 8, "layers": 4, "filters": 32, "kernel": 16},
    "tft": {"epochs": 2, "layers": 3, "heads": 8, "hidden": 64, "embedding": 8},
}


def nets(run: Run) -> Iterator[Line]:
    count, windows = run.size((4, 16 * BATCH), (2, 2 * BATCH))
    settings = {
        name: each | _TRAINING | run.size({}, {"epochs": 1}) for name, each in MODELS.items()
    }
    coins = samples.coins(count, windows + WINDOW + 1)
    job = {"models": settings, "series": [each["value"].tolist() for each in coins.values()]}
    runs = {
        "Curvecast": run_program(OUR_PYTHON, "ours.networks", job),
        "Darts": run_program(peers_python(), "peers.darts_networks", job),
        "neuralforecast": run_program(peers_python(), "peers.neuralforecast_networks", job),
    }
    memory = "; ".join(f"{library} {usage.memory}" for library, (_, usage) in runs.items())
    for name, each in settings.items():
        peers = {library: result[name] for library, (result, _) in runs.items()}
        ours = peers.pop("Curvecast")
        ratio = min(peer["seconds"] for peer in peers.values()) / ours["seconds"]
        yield Line(
            f"Training `{name}` on {count} series: {windows:,} windows of {WINDOW} steps, "
            f"batch {BATCH}, epochs {each['epochs']}",
            f"{_described(ours)}: {times(ratio)} as fast",
            "; ".join(f"{library} {_described(peer)}" for library, peer in peers.items()),
            f"over all five: {memory}" if name == next(iter(settings)) else "",
            "twice the faster one",
            ratio >= 2,
        )


def _described(result: Json) -> str:
    return f"{duration(result['seconds'])} ({result['parameters']:,} parameters)"

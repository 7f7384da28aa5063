"""Both papers' benchmarks in full, from POST to leaderboard on a server that has just started."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from app.forecasting.protocols.curve_paper import CURVE_PAPER
from app.forecasting.targets import Kind
from app.sources.files import observations_csv
from benchmarks import samples
from benchmarks.harness import GB, Line, Run, duration, measured, times
from benchmarks.peers import Json
from benchmarks.programs import peers_python, run_program
from benchmarks.serving import leaderboard_of, pid, serving, upload_all

CLASSICAL_MODELS = ["random_forest", "xgboost", "lstm", "transformer"]
CURVE_MODELS = [*CLASSICAL_MODELS, "qnn", "qsvm_qnn"]
CRYPTO_MODELS = ["arima", "knn", "svr", "random_forest", "lstm", "gru", "lstm_gru", "tcn", "tft"]


def curve_paper(run: Run) -> Iterator[Line]:
    files = _paper_pools(run)
    with serving(run.scratch) as server:
        upload_all(server, files)
        with measured(pid(server)) as usage:
            board = leaderboard_of(server, protocol="curve-paper", models=CURVE_MODELS)
    timing = {"data": _described(run, files, "pools"), "seconds": usage.seconds}
    _save(run, "curve-paper", timing | {"peak_bytes": usage.peak_bytes, "leaderboard": board})
    yield Line(
        f"The Curve paper: {len(CURVE_MODELS)} models on {timing['data']}",
        usage.time,
        memory=usage.memory,
        target="under 240 s and 3 GB",
        met=usage.seconds < 240 and usage.peak_bytes < 3 * GB,
    )


def plain_script(run: Run) -> Iterator[Line]:
    """Its time stands beside the one that the `curve-paper` row saved for the same data."""
    files = _paper_pools(run)
    saved = _saved(run, "curve-paper")
    if not saved.exists() or json.loads(saved.read_text())["data"] != _described(
        run, files, "pools"
    ):
        raise RuntimeError(
            "Run the curve-paper row first, with the same --data, --quick and --out."
        )
    ours = json.loads(saved.read_text())["seconds"]

    paths = [run.scratch / f"{name}.csv" for name in list(files)[: run.plain_pools]]
    for path in paths:
        path.write_bytes(files[path.stem])
    job = {
        "files": [str(path) for path in paths],
        "window": CURVE_PAPER.window,
        "settings": {name: CURVE_PAPER.presets[name] for name in CLASSICAL_MODELS},
    }
    result, usage = run_program(peers_python(), "peers.plain", job)
    _save(run, "plain-script", result)
    theirs = result["seconds"] * len(files) / len(paths)
    subset = f", scaled up from the first {len(paths)} pools" if len(paths) < len(files) else ""
    yield Line(
        "The same, beside a plain script for its 4 classical models",
        f"{duration(ours)}: {times(theirs / ours)} as fast",
        duration(theirs) + subset,
        f"the script {usage.memory}",
        "twice as fast",
        theirs >= 2 * ours,
    )


def crypto_paper(run: Run) -> Iterator[Line]:
    files = _files(run, "coins", "coin", samples.coins(5, 1826), quick=(1, 430))
    models = run.size(CRYPTO_MODELS, CRYPTO_MODELS[:3])
    with serving(run.scratch) as server:
        upload_all(server, files, "coin", simulated=not run.data)
        with measured(pid(server)) as usage:
            board = leaderboard_of(server, protocol="crypto-paper", models=models)
        with measured(pid(server)) as averaging:
            path = f"/benchmarks/{board['benchmark']}/ensembles"
            ensembles = server.get(path, models=",".join(models))
    timing = {"data": _described(run, files, "coins"), "seconds": usage.seconds}
    _save(run, "crypto-paper", timing | {"peak_bytes": usage.peak_bytes, "leaderboard": board})
    _save(run, "crypto-paper-ensembles", {"seconds": averaging.seconds, "ensembles": ensembles})
    yield Line(
        f"The crypto paper: {len(models)} models and 12 refits on {timing['data']}",
        usage.time,
        memory=usage.memory,
        target="under 15 minutes",
        met=usage.seconds < 900,
    )
    yield Line(f"Its {ensembles['count']} ensembles", averaging.time, memory=averaging.memory)


def _paper_pools(run: Run) -> dict[str, bytes]:
    return _files(run, "paper-pools", "pool", samples.noise_pools("pool", 28), quick=(2, 140))


def _files(
    run: Run, folder: str, kind: Kind, stand_ins: Mapping[str, pd.DataFrame], quick: tuple[int, int]
) -> dict[str, bytes]:
    """The paper's files, or stand-ins of their size. `quick` is how many, and how many rows."""
    if not run.data:
        files = {name: observations_csv(frame, kind) for name, frame in stand_ins.items()}
    elif paths := sorted((run.data / folder).glob("*.csv")):
        files = {path.stem: path.read_bytes() for path in paths}
    else:
        raise FileNotFoundError(f"{run.data / folder} has no CSV files. Check --data.")
    if not run.quick:
        return files
    count, rows = quick
    lines = {name: files[name].splitlines(keepends=True) for name in list(files)[:count]}
    return {name: b"".join([each[0], *each[1:][-rows:]]) for name, each in lines.items()}


def _described(run: Run, files: Mapping[str, bytes], what: str) -> str:
    rows = sum(len(each.splitlines()) - 1 for each in files.values())
    source = f"of its {what}" if run.data else f"simulated {what}"
    return f"{len(files)} {source} ({rows:,} rows)"


def _saved(run: Run, name: str) -> Path:
    return run.out / f"{name}.json"


def _save(run: Run, name: str, result: Json) -> None:
    _saved(run, name).write_text(json.dumps(result, indent=1))

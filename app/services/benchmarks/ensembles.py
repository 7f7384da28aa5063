"""Every average of a benchmark's models, from its stored predictions."""

import numpy as np

from app.errors import Invalid
from app.forecasting.arrays import finite
from app.forecasting.evaluation.ensembles import EnsembleErrors, every_ensemble
from app.forecasting.models.registry import BASELINES
from app.forecasting.targets import Kind
from app.remedies import set_option
from app.schemas.leaderboard import Contribution, Ensembles
from app.services.benchmarks.boards import board_of, left_off_board, requested_members
from app.services.benchmarks.predictions import stored_predictions
from app.services.benchmarks.read import require_finished
from app.services.runtime import Runtime
from app.services.series.lookup import normalised

MAX_MODELS = 12
MAX_AVERAGES = 200_000_000


def ensembles(
    runtime: Runtime, benchmark_id: int, models: str | None, series: str | None, kind: Kind | None
) -> Ensembles:
    with runtime.database.read() as session:
        benchmark = require_finished(session, benchmark_id)
        members = requested_members(session, benchmark, series and normalised(series), kind)
        scored = {row["model"]: row for row in board_of(benchmark, members[0].kind)}
        named = [*dict.fromkeys(m.strip().lower() for m in models.split(","))] if models else []
        names = named or [each for each in scored if each not in BASELINES]
        rows = max(row["test_rows"] * row["series_count"] for row in benchmark.leaderboard or ())
        if len(names) < 2:
            raise Invalid("An ensemble needs two models besides the baselines. Benchmark more.")
        if len(names) > MAX_MODELS or (not series and rows * 2 ** len(names) > MAX_AVERAGES):
            raise Invalid(
                f"{len(names)} models make too many ensembles. Choose at most {MAX_MODELS} models, "
                "or one series.",
                set_option("models"),
            )
        baseline, only = members[0].reference, [members[0].name] if series else None
        found = stored_predictions(session, benchmark, [*names, baseline], only)
    protocol = benchmark.spec.protocol
    whole = [each for each in members if found.get(each.name, {}).keys() >= set(names)]
    erratic = left_off_board(benchmark, whole)
    sound = [each for each in whole if each.name not in erratic]
    complete = {each.name: found[each.name] for each in sound or whole}
    if not complete:
        raise Invalid(
            "These models did not all finish on any one series. Choose others.",
            set_option("models"),
        )

    errors = every_ensemble(protocol, [[tables[m] for m in names] for tables in complete.values()])
    reference = every_ensemble(protocol, [[tables[baseline]] for tables in complete.values()])
    order = np.argsort(
        errors.errors["mae" if protocol.ranking == "skill" else "rmse"], kind="stable"
    )
    count = len(order) - len(names)
    return Ensembles(
        benchmark=benchmark_id,
        simulated=benchmark.simulated,
        unit=protocol.unit,
        count=count,
        caution="The best ensemble is picked on test rows, which flatters it.",
        series=list(complete),
        reference=_errors_of(reference, 0),
        rows=[
            {
                "rank": rank,
                "models": [m for m, used in zip(names, errors.includes[at], strict=True) if used],
                "size": int(errors.includes[at].sum()),
                **_errors_of(errors, at),
            }
            for rank, at in enumerate(order, 1)
        ],
        contributions=[_contribution(errors, at, name) for at, name in enumerate(names)],
    )


def _errors_of(errors: EnsembleErrors, at: int) -> dict[str, float | None]:
    return {metric: finite(values[at]) for metric, values in errors.errors.items()}


def _contribution(errors: EnsembleErrors, at: int, name: str) -> Contribution:
    rmse_with, rmse_without = errors.contribution(at, "rmse")
    mae_with, mae_without = errors.contribution(at, "mae")
    return Contribution(
        model=name,
        rmse_with=rmse_with,
        rmse_without=rmse_without,
        mae_with=mae_with,
        mae_without=mae_without,
        improvement_pct=100 * (1 - rmse_with / rmse_without) if rmse_without else None,
    )

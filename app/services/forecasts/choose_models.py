"""Which trained models answer a request for a forecast."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from app.errors import Invalid, NotFound, Problem
from app.forecasting.data.design import too_sparse
from app.forecasting.models.registry import AUTO, checked_names, specs
from app.forecasting.protocols import PROTOCOLS
from app.forecasting.protocols.base import WARM_UP
from app.schemas.forecasts import ModelQuery
from app.services.benchmarks.leaderboard import finished
from app.store import forecasts
from app.store.database import Record
from app.times import DAY, HOUR

DEFAULT_HORIZON_HOURS = 24
NO_BENCHMARK = 0


@dataclass(frozen=True)
class Recipe:
    benchmarks: Mapping[str, int]
    """Each model in the average, and the benchmark that trained it, or `NO_BENCHMARK`."""
    protocol: str
    horizon_hours: int
    tested: bool = True
    """Whether those benchmarks tested this series."""

    @property
    def model(self) -> str:
        return ",".join(self.benchmarks)

    @property
    def trained_by(self) -> str:
        return ",".join(map(str, self.benchmarks.values()))


def members_named(model: str) -> list[str]:
    """The models of an average, in one order however they were typed."""
    return sorted(checked_names(model.split(",")))


def recipes(
    connection: Connection, records: Sequence[Record], query: ModelQuery
) -> dict[int, Recipe | Problem]:
    """By series id. The series are of one kind, and all real or all simulated."""
    models, wanted = members_named(query.model), _wanted(connection, query)
    own = forecasts.newest_benchmarks(connection, [each.id for each in records], models, **wanted)
    shape = (wanted["protocol"], wanted["horizon_hours"])
    found: dict[int, Recipe | Problem] = {}
    untested = []
    for record in records:
        if all((record.id, model) in own for model in models):
            found[record.id] = Recipe({model: own[record.id, model] for model in models}, *shape)
        else:
            untested.append(record)

    lender = _lender(connection, untested[0], models, wanted) if untested else None
    for record in untested:
        if lender is None:
            found[record.id] = _untrained(connection, record, models, wanted, len(records) == 1)
        else:
            recipe = Recipe({models[0]: lender}, *shape, tested=False)
            found[record.id] = _unfit(record, recipe.horizon_hours * HOUR) or recipe
    return found


def _unfit(record: Record, horizon: int) -> Invalid | None:
    if not record.observations or record.last - record.first < WARM_UP:
        return Invalid(f"{record.name} has too little history: it needs {WARM_UP // DAY} days.")
    return too_sparse(record.name, record.kind, record.spacing, horizon)


def _wanted(connection: Connection, query: ModelQuery) -> dict[str, Any]:
    if not query.benchmark:
        return {
            "protocol": "standard",
            "horizon_hours": query.horizon_hours or DEFAULT_HORIZON_HOURS,
        }
    named = finished(connection, query.benchmark)
    if query.horizon_hours not in (None, named.horizon_hours):
        raise Invalid(
            f"Benchmark {named.id} has a horizon of {named.horizon_hours} hours. Ask for that."
        )
    return {"id": named.id, "protocol": named.protocol, "horizon_hours": named.horizon_hours}


def _lender(
    connection: Connection, record: Record, models: list[str], wanted: dict[str, Any]
) -> int | None:
    """The benchmark whose model serves a series that none has tested; None if no model can."""
    model, *others = models
    if others or not PROTOCOLS[wanted["protocol"]].refits:
        return None
    if model == AUTO or specs()[model].is_rule:
        return NO_BENCHMARK
    if specs()[model].pooled:
        like = wanted | {"simulated": record.simulated}
        return forecasts.best_pooled(connection, record.kind, model, **like)
    # A mere read must not start the download of a pretrained model.
    ready = not specs()[model].trains and forecasts.was_run(connection, model)
    return NO_BENCHMARK if ready else None


def _untrained(
    connection: Connection, record: Record, models: list[str], wanted: dict[str, Any], alone: bool
) -> NotFound:
    protocol, hours = wanted["protocol"], wanted["horizon_hours"]
    body = {f"{record.kind}s": [record.name], "models": models, "horizon_hours": hours}
    where = (
        f"benchmark {wanted['id']}"
        if "id" in wanted
        else f"a {protocol} benchmark of {hours} hours"
    )
    message = (
        f"{' and '.join(models)} has not been trained on {record.name} in {where}. "
        f"Train it with POST /benchmarks {json.dumps(body)}."
    )
    trained = forecasts.trained(connection, record.id) if alone else []
    if others := [f"model={t.model}&benchmark={t.benchmark}" for t in trained if t.model in models]:
        return NotFound(f"{message} Or ask for {' or '.join(others)}.")
    if ready := [t.model for t in trained if (t.protocol, t.horizon_hours) == (protocol, hours)]:
        return NotFound(f"{message} Or choose ?model= from {', '.join(ready)}.")
    if alone and _lender(connection, record, [AUTO], wanted) is not None:
        return NotFound(f"{message} Or ask for model={AUTO}, which needs only a week of history.")
    return NotFound(message)

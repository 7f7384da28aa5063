"""Making forecasts from artifacts and the newest observations, and storing them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy import Connection

from app.compute.scheduling.plan import role_of
from app.compute.worker.inference import Answer, Question
from app.errors import NotFound, Problem, Unavailable
from app.forecasting import untested
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import average
from app.forecasting.data.series import Table
from app.forecasting.intervals import DEFAULT_LEVEL
from app.forecasting.mean import means
from app.forecasting.models.registry import AUTO, reference_for, specs
from app.services import serving
from app.services.calibration import interval, newest_design, past_errors
from app.services.forecasts.choose_models import Recipe
from app.services.runtime import Runtime
from app.store import benchmarks, forecasts, series
from app.store.database import Record
from app.times import now

Member = tuple[int, str]
"""A benchmark, and one of its models."""
DRIVERS_LISTED = 8
DELETED = "The series was deleted while its forecast was being made."


@dataclass(frozen=True, eq=False)
class Order:
    """All that one forecast needs, read at one moment."""

    record: Record
    recipe: Recipe
    design: Design
    weights: Mapping[Member, float]
    reference: Member
    checksums: Mapping[Member, str | None]
    errors: Table
    reference_errors: Table
    scores: Mapping[str, Any]


def issue(runtime: Runtime, recipes: Mapping[int, Recipe]) -> dict[int, Record | Problem]:
    """Each series' stored forecast, or why it has none."""
    made: dict[int, Record | Problem] = {}
    orders = []
    with runtime.database.read() as connection:
        for series_id, recipe in recipes.items():
            try:
                orders.append(_order(connection, series_id, recipe))
            except Problem as problem:
                made[series_id] = problem

    rows = []
    for order, answers in zip(orders, _answers(runtime, orders), strict=True):
        if problems := _problems(runtime, order, answers):
            made[order.record.id] = problems[0]
        else:
            rows.append(_row(order, answers))
    if rows:
        with runtime.database.write() as connection:
            for row in rows:
                exists = series.by_id(connection, row["series_id"])
                made[row["series_id"]] = (
                    forecasts.store(connection, row) if exists else NotFound(DELETED)
                )
    return made


def _order(connection: Connection, series_id: int, recipe: Recipe) -> Order:
    if not (record := series.by_id(connection, series_id)) or not record.observations:
        raise NotFound(DELETED)
    design = newest_design(connection, record, recipe)
    errors = past_errors(connection, record, recipe, design)
    weights: dict[Member, float] = defaultdict(float)
    scores = {}
    for model, benchmark_id in recipe.benchmarks.items():
        if recipe.tested:
            scores = benchmarks.scores(connection, benchmark_id, record.name, model)[0].scores
        for name, share in _shares(record, model, scores).items():
            weights[benchmark_id, name] += share / len(recipe.benchmarks)

    newest = max(recipe.benchmarks.values())
    reference = (newest, reference_for(record.kind, design.horizon))
    stored = {
        each: forecasts.checksums(connection, each, record.kind, record.name)
        for each in set(recipe.benchmarks.values())
    }
    return Order(
        record,
        recipe,
        design,
        weights,
        reference,
        {(each, name): stored[each].get(name) for each, name in [*weights, reference]},
        errors,
        past_errors(connection, record, replace(recipe, benchmarks={reference[1]: newest}), design),
        scores if len(recipe.benchmarks) == 1 else {},
    )


def _shares(record: Record, model: str, scores: Mapping[str, Any]) -> Mapping[str, float]:
    if model != AUTO:
        return {model: 1.0}
    weights = scores["settings"]["weights"] if scores else untested.auto_weights(record.kind)
    return {name: weight for name, weight in weights.items() if weight}


def _answers(runtime: Runtime, orders: list[Order]) -> list[dict[Member, Answer]]:
    """A member that has no artifact yet has no answer."""
    groups: dict[tuple[int, int, str], dict[str, str | None]] = defaultdict(dict)
    for at, order in enumerate(orders):
        for (benchmark_id, name), checksum in order.checksums.items():
            if checksum or not specs()[name].trains:
                groups[at, benchmark_id, role_of(name)][name] = checksum
    questions = [
        Question(
            orders[at].design.series, orders[at].recipe.protocol, orders[at].design.horizon, models
        )
        for (at, _, _), models in groups.items()
    ]
    answers: list[dict[Member, Answer]] = [{} for _ in orders]
    for (at, benchmark_id, _), reply in zip(groups, serving.ask(runtime, questions), strict=True):
        answers[at] |= {(benchmark_id, name): answer for name, answer in reply.items()}
    return answers


def _problems(runtime: Runtime, order: Order, answers: Mapping[Member, Answer]) -> list[Problem]:
    problems: list[Problem] = []
    for member in order.checksums:
        answer = answers.get(member, Answer(unusable=True))
        if answer.unusable:
            problems.append(serving.retrain(runtime, *member, order.design.series, answer.error))
        elif answer.error:
            problems.append(Unavailable(f"{member[1]} could not forecast: {answer.error}"))
    return problems


def _row(order: Order, answers: Mapping[Member, Answer]) -> dict[str, Any]:
    design, origin = order.design, order.design.origins[-1:]
    growths = np.array([[answers[member].growth] for member in order.weights])
    growth = average(np.array(list(order.weights.values())), growths)
    forecast, baseline = float(growth[0]), answers[order.reference].growth
    regime: dict[str, Any] = {
        "as_of": int(origin[0]),
        "scale": float(design.scale[-1]),
        "previous": float(design.history.mended.growth(origin, design.horizon)[0]),
    }
    row: dict[str, Any] = {
        "series_id": order.record.id,
        "version": order.record.version,
        "model": order.recipe.model,
        "trained_by": order.recipe.trained_by,
        "protocol": order.recipe.protocol,
        "horizon_hours": order.recipe.horizon_hours,
        "issued": now(),
        "last": float(design.last[-1]),
        "forecast": forecast,
        "baseline": baseline,
        "reference": order.reference[1],
        "expected": means(design, origin, growth[None], [order.recipe.benchmarks]).item(),
        "details": _details(order, answers),
        **regime,
    }
    for prefix, centre, errors in (
        ("", forecast, order.errors),
        ("baseline_", baseline, order.reference_errors),
    ):
        bounds = interval(errors, forecast=centre, level=DEFAULT_LEVEL, **regime)
        row[f"{prefix}lower"], row[f"{prefix}upper"] = bounds
    return row


def _details(order: Order, answers: Mapping[Member, Answer]) -> dict[str, Any]:
    components: Counter[str] = Counter()
    effects: Counter[str] = Counter()
    for member, weight in order.weights.items():
        components.update({member[1]: weight})
        effects.update({name: weight * each for name, each in answers[member].drivers.items()})
    largest = sorted(effects, key=lambda name: -abs(effects[name]))[:DRIVERS_LISTED]
    verdict = order.scores.get("verdict")
    return {
        "components": components,
        "drivers": [{"feature": n, "effect_bps": 1e4 * effects[n]} for n in largest if effects[n]],
        "skill": None if verdict == "erratic data" else order.scores.get("skill"),
        "verdict": verdict,
    }

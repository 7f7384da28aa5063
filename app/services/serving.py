"""Asking the serving workers, and retraining any artifact that is absent or unusable."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from app.compute.scheduling.plan import role_of
from app.compute.worker import inference
from app.compute.worker.inference import Answer, Question
from app.errors import Unavailable
from app.forecasting.data.series import Series
from app.forecasting.models.registry import specs
from app.services.runtime import Runtime
from app.store import benchmarks, ledger
from app.store.artifacts import Artifact, Unusable


class NotFittedYet(Unavailable):
    """A paper protocol fits its serving model only when a forecast first asks for it."""


def ask(runtime: Runtime, questions: Sequence[Question]) -> list[Mapping[str, Answer]]:
    """The models in one question all have the same role."""
    places = defaultdict(list)
    answers: dict[int, Mapping[str, Answer]] = {}
    for at, question in enumerate(questions):
        if all(specs()[name].is_rule for name in question.models):  # Quicker than the trip.
            (answers[at],) = inference.predict([question], {}).answers
        else:
            places[role_of(next(iter(question.models)))].append(at)
    for role, own in places.items():
        runtime.cluster.loop.start()  # A single command starts its workers only now.
        worker, asked = runtime.cluster.server_for(role), [questions[at] for at in own]
        sent: dict[str, Artifact | str] = {}
        while (reply := runtime.cluster.call(worker, inference.predict, asked, sent)).needs:
            sent |= {checksum: _read(runtime, checksum) for checksum in reply.needs}
        answers |= zip(own, reply.answers, strict=True)
    return [answers[at] for at in range(len(questions))]


def retrain(
    runtime: Runtime, benchmark_id: int, model: str, series: Series, fault: str | None
) -> Unavailable:
    """Queue a refit from the benchmark's frozen data, and say so."""
    name = "" if specs()[model].pooled else series.name
    task = ledger.Task(ledger.ON_DEMAND, "refit", model, series.kind, name, role_of(model))
    runtime.cluster.server_for(task.role)  # With that worker down, say so and queue nothing.
    with runtime.database.write() as connection:
        same = {"stage": task.stage, "model": model, "kind": series.kind, "series": name}
        last = [None, *ledger.matching(connection, benchmark_id, **same)][-1]
        if benchmarks.find(connection, benchmark_id) and not (last and last.status == "pending"):
            ledger.add(connection, benchmark_id, [task])
    runtime.wake()
    if last and last.status == "failed":
        return Unavailable(
            f"{model} could not be retrained, and is being tried again: {last.error}"
        )
    if fault:
        return Unavailable(
            f"The {model} artifact {fault}. It is being retrained: try again shortly."
        )
    return NotFittedYet(f"{model} is being fitted on all the data. Try again shortly.")


def _read(runtime: Runtime, checksum: str) -> Artifact | str:
    try:
        return runtime.artifacts.read(checksum)
    except Unusable as fault:
        return str(fault)

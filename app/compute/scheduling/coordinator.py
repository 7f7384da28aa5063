"""Hands the ledger's pending tasks to idle workers, and records what comes back.

Each worker gets one assignment at a time. So the coordinator knows exactly which task to blame
for a death or a hang, and which process to restart.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import takewhile

import structlog
from prometheus_client import Histogram
from sqlalchemy.orm import Session

from app.background_thread import Loop
from app.compute.cluster.cluster import Cluster, result_of
from app.compute.cluster.roles import Worker
from app.compute.scheduling.task_lifecycle import cost, job_for, record
from app.compute.worker import actions
from app.compute.worker.job import Outcome
from app.errors import Invalid
from app.forecasting.models.registry import find
from app.settings import Settings
from app.store import benchmarks, ledger
from app.store.artifacts import Artifacts
from app.store.database import Database
from app.store.lease import Lease
from app.store.tables import BenchmarkRow, TaskRow
from app.store.task_stages import ON_DEMAND
from app.store.transient_errors import is_outage
from app.times import now

CHEAP_TASKS_AT_ONCE = 32  # A baseline takes less time than the trip to a worker.
TASK_SECONDS = Histogram(
    "curvecast_task_seconds", "Time on a worker", ["model"], buckets=(0.1, 1, 10, 60, 600)
)
log = structlog.get_logger()


@dataclass
class Assignment:
    tasks: Sequence[TaskRow]
    future: Future[list[Outcome] | None]
    started: float = field(default_factory=time.monotonic)

    @property
    def ids(self) -> list[int]:
        return [task.id for task in self.tasks]


@dataclass
class Coordinator:
    settings: Settings
    database: Database
    artifacts: Artifacts
    cluster: Cluster
    lease: Lease
    on_idle: Callable[[], None]
    """Called when a benchmark may have run out of tasks."""

    def __post_init__(self) -> None:
        self.loop = Loop("coordinator", self._step, seconds=1)
        self._assigned: dict[Worker, Assignment] = {}
        self._unrecorded: list[tuple[TaskRow, Outcome]] = []
        self._open: set[int] = set()
        self._term = 0

    def _step(self) -> None:
        if not (self.lease.held and self.cluster.connected):
            return
        if self._term != (term := self.lease.term):
            while self._assigned:
                self._assigned.popitem()[1].future.cancel()
            self.cluster.restart_busy_trainers()  # They still run a former coordinator's tasks.
            self._term = term
        self._record()  # Retry outcomes that an outage left unsaved, before any new task.
        self._collect()
        self._assign()  # Before recording, so that workers do not wait on the disk.
        if self._unrecorded:
            self._record()
            self._assign()

    def _collect(self) -> None:
        if not self._assigned:
            return
        with self.database.read() as session:
            wanted = ledger.still_pending(session, self._busy_ids())
        limit = self.settings.task_timeout_seconds
        for worker, work in list(self._assigned.items()):
            ended = work.future.done()  # Read first: it may end between any two checks.
            if ended and (outcomes := result_of(work.future)) is not None:
                self._unrecorded += zip(work.tasks, outcomes, strict=True)
                del self._assigned[worker]
                continue
            if ended or worker not in self.cluster.workers:
                self._count_loss(work)
            elif time.monotonic() - work.started > limit:
                late = f"Stopped after {limit:g} seconds. Raise CURVECAST_TASK_TIMEOUT_SECONDS."
                self._unrecorded += [(task, Outcome(error=late)) for task in work.tasks]
            elif not wanted.isdisjoint(work.ids):
                continue
            work.future.cancel()
            self.cluster.restart(worker)  # Also if it is dead, so that it gets no more work.
            del self._assigned[worker]

    def _count_loss(self, work: Assignment) -> None:
        if work.future.cancelled() or not self.cluster.connected:
            return  # The scheduler was lost, so this is not counted as an attempt.
        log.warning("worker lost", tasks=work.ids, model=work.tasks[0].model)
        reason = (
            f"Its worker died {ledger.MAX_ATTEMPTS} times, most likely out of memory. "
            "Raise CURVECAST_WORKER_MEMORY, or use less data."
        )
        with self.database.write() as session:
            ledger.count_loss(session, work.ids, reason)

    def _record(self) -> None:
        if not self._unrecorded:
            return
        with self.database.write() as session:
            for task, outcome in self._unrecorded:
                try:
                    with session.begin_nested():
                        record(session, self.artifacts, task.id, outcome)
                except Exception as error:  # It would otherwise hold up every other task.
                    if is_outage(error):
                        raise
                    record(session, self.artifacts, task.id, _failed(task, error))
        for task, outcome in self._unrecorded:
            TASK_SECONDS.labels(task.label).observe(outcome.seconds)
        self._unrecorded.clear()

    def _assign(self) -> None:
        idle = [each for each in self.cluster.workers if each.trains and each not in self._assigned]
        with self.database.read() as session:
            stages = ledger.open_stages(session)
            found = (session.get(BenchmarkRow, each) for each in stages)
            ready = [each for each in found if each and each.frozen]
            for worker in idle if ready else ():
                self._give_work(session, worker, ready, stages)
        if self._open - stages.keys():
            self.on_idle()
        self._open = set(stages)
        busy = {work.tasks[0].benchmark_id for work in self._assigned.values()}
        for benchmark in ready:
            if benchmark.status == "queued" and benchmark.id in busy:
                with self.database.write() as session:
                    if active := benchmarks.if_active(session, benchmark.id):
                        active.status, active.started = "running", now()
        entries = (find(model) for each in ready for model in each.models)
        if any(entry and entry.role == "quantum" for entry in entries):
            self.cluster.ensure_started("quantum")
            if self.cluster.seconds_without_trainer("quantum") > self.settings.quantum_wait_seconds:
                self._fail_quantum_tasks()

    def _give_work(
        self,
        session: Session,
        worker: Worker,
        ready: list[BenchmarkRow],
        stages: dict[int, int],
    ) -> None:
        """A refit that a caller waits for goes first, then the benchmark with fewest workers."""
        load = Counter(work.tasks[0].benchmark_id for work in self._assigned.values())
        busy = self._busy_ids()

        def urgency(benchmark: BenchmarkRow) -> tuple[bool, int, int]:
            return stages[benchmark.id] != ON_DEMAND, load[benchmark.id], benchmark.id

        for benchmark in sorted(ready, key=urgency):
            limit = len(busy) + CHEAP_TASKS_AT_ONCE
            due = {"status": "pending", "stage": stages[benchmark.id], "role": worker.role}
            found = ledger.matching(session, benchmark.id, limit, **due)
            if free := [task for task in found if task.id not in busy]:
                cheap = [*takewhile(lambda task: not cost(task.model), free)]
                self._submit(session, worker, benchmark, cheap[:CHEAP_TASKS_AT_ONCE] or free[:1])
                return

    def _submit(
        self,
        session: Session,
        worker: Worker,
        benchmark: BenchmarkRow,
        tasks: Sequence[TaskRow],
    ) -> None:
        prepared = []
        for task in tasks:
            try:
                prepared.append((task, job_for(session, benchmark, task)))
            except Exception as error:
                if is_outage(error):
                    raise
                self._unrecorded.append((task, _failed(task, error)))
                self.loop.wake()
        if prepared:
            future = self.cluster.submit(worker, actions.run, [job for _, job in prepared])
            self._assigned[worker] = Assignment([task for task, _ in prepared], future)
            future.add_done_callback(lambda _: self.loop.wake())

    def _fail_quantum_tasks(self) -> None:
        with self.database.read() as session:
            if "quantum" not in ledger.queue_length(session):
                return
        reason = "No quantum worker is running. Start one with `curvecast worker --role quantum`."
        with self.database.write() as session:
            ledger.close(session, "failed", reason, role="quantum")

    def _busy_ids(self) -> set[int]:
        running = {each for work in self._assigned.values() for each in work.ids}
        return running | {task.id for task, _ in self._unrecorded}


def _failed(task: TaskRow, error: Exception) -> Outcome:
    if isinstance(error, Invalid):
        return Outcome(error=str(error))
    log.error("task failed", model=task.model, series=task.series, exc_info=error)
    cause = repr(getattr(error, "orig", error))
    return Outcome(error=f"{task.label} could not be started or recorded: {cause}"[:500])

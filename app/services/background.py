"""Starting and stopping everything that runs without a caller."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import SQLAlchemyError

from app.clock import Loop
from app.compute.coordinator import Coordinator
from app.services import schedule, scoring, sync
from app.services.queueing import freeze_waiting
from app.services.runtime import Runtime
from app.services.warming import Warmer
from app.settings import Settings


@contextmanager
def running(settings: Settings, *, follow_schedule: bool = True) -> Iterator[Runtime]:
    runtime = Runtime(settings)
    runtime.database.migrate()

    def as_leader(*steps: Callable[[Runtime], None]) -> Callable[[], None]:
        def run() -> None:
            for step in steps if runtime.lease.held else ():
                step(runtime)

        return run

    upkeep = Loop("benchmarks", as_leader(freeze_waiting, scoring.finish_drained), seconds=0.5)
    parts = (runtime.database, runtime.artifacts, runtime.cluster, runtime.lease)
    runtime.loops += [
        upkeep,
        Coordinator(settings, *parts, on_idle=upkeep.wake).loop,
        Loop("syncs", as_leader(sync.run_queued), seconds=1),
    ]
    if follow_schedule:
        runtime.loops.append(Loop("schedule", as_leader(schedule.run_due), seconds=1))
    others = [Loop("lease", runtime.lease.renew, 1), Loop("warming", Warmer(runtime).warm, 0.5)]
    for loop in [runtime.cluster.loop, *others, *runtime.loops]:
        loop.start()
    try:
        yield runtime
    finally:
        for loop in [*runtime.loops, *others]:
            loop.stop()
        with suppress(SQLAlchemyError):  # Then the lease simply runs out.
            runtime.lease.release()
        runtime.cluster.close()
        runtime.database.engine.dispose()

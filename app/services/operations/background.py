"""Starting and stopping everything that runs without a caller."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy.exc import SQLAlchemyError

from app.background_thread import Loop
from app.compute.scheduling.coordinator import Coordinator
from app.services.alerts.alerter import Alerter
from app.services.benchmarks.finish import finish_ready
from app.services.benchmarks.submit import freeze_waiting
from app.services.following.backfill import queue_next
from app.services.following.membership import list_if_due
from app.services.operations import schedule
from app.services.operations.preload import Preloader
from app.services.runtime import Runtime
from app.services.series.save import upgrade_summaries
from app.services.syncs.threads import SyncThreads
from app.settings import Settings
from app.store import ledger


def prepare(settings: Settings) -> None:
    """Migrate the database, and raise a `Problem` if a server could not start."""
    _opened(settings).database.close()


def _opened(settings: Settings) -> Runtime:
    runtime = Runtime(settings)
    runtime.database.migrate()
    runtime.artifacts.prepare()
    upgrade_summaries(runtime)
    return runtime


@contextmanager
def running(settings: Settings, *, on_demand: bool = False) -> Iterator[Runtime]:
    """`on_demand` suits a single command: nothing starts until a request needs it.

    Work that it queues goes to a server on the same database, if one holds the lease.
    """
    runtime = _opened(settings)

    def as_leader(*steps: Callable[[Runtime], None]) -> Callable[[], None]:
        def run() -> None:
            for step in steps if runtime.lease.held else ():
                step(runtime)

        return run

    def renew_lease() -> None:
        held = runtime.lease.held
        runtime.lease.renew()
        if runtime.lease.held and not held:
            runtime.wake()

    # Each loop is woken when it has work; the seconds bound the wait for another replica's.
    steps = (_start_workers, freeze_waiting, finish_ready)
    benchmarks = Loop("benchmarks", as_leader(*steps), seconds=1)
    parts = (runtime.database, runtime.artifacts, runtime.cluster, runtime.lease)
    coordinator = Coordinator(settings, *parts, on_idle=benchmarks.wake).loop
    runtime.cluster.on_change = coordinator.wake
    syncs, alerter = SyncThreads(), Alerter(runtime)
    runtime.loops += [
        benchmarks,
        coordinator,
        Loop("syncs", as_leader(syncs.start_queued), seconds=1),
        Loop("follow", as_leader(list_if_due, queue_next), seconds=1),
        Loop("lease", renew_lease, seconds=1),
        *alerter.loops,
    ]
    # A command with no destination checks nothing: it would use up alerts that others can send.
    command_sends_alerts = on_demand and bool(runtime.destinations)
    if command_sends_alerts:
        # Only its end shows which pools are stale, since it may be about to sync them.
        check_rows = partial(alerter.check, feeds=False)
        runtime.loops.append(Loop("alerts", as_leader(check_rows), seconds=1))
    if not on_demand:
        # In this order, so that a pool is not called stale just before its overdue sync.
        regular = as_leader(schedule.run_due, alerter.check)
        runtime.loops.append(Loop("schedule", regular, seconds=1))
        runtime.loops.append(Loop("preload", Preloader(runtime).step, seconds=1))
        runtime.cluster.loop.start()
        runtime.wake()
    try:
        yield runtime
    finally:
        syncs.stop()
        if command_sends_alerts:
            with suppress(SQLAlchemyError):  # Then the next command sends them.
                alerter.flush()
        for loop in runtime.loops:
            loop.stop()
        alerter.wait_until_idle()
        runtime.cluster.close()  # This releases any loop that waits on a worker.
        for loop in runtime.loops:
            loop.join()
        with suppress(SQLAlchemyError):  # Then the lease simply runs out.
            runtime.lease.release()
        runtime.database.close()


def _start_workers(runtime: Runtime) -> None:
    if not runtime.cluster.connected:
        with runtime.database.read() as session:
            if ledger.open_stages(session):
                runtime.cluster.loop.start()

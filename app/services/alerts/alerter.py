"""The background work of alerts: when the watches are checked, and who sends."""

import time

from app.services.alerts.checks import check_watches
from app.services.alerts.destinations import service_of
from app.services.alerts.sender import Sender
from app.services.runtime import Runtime
from app.store.alerts import outbox
from app.store.tables import UNSENT
from app.times import SECOND, now

CHECK_EVERY = 60 * SECOND  # Even if no data changes, since `stale` depends on the clock.
FLUSH_SECONDS = 120
STOP_SECONDS = 15


class Alerter:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._senders = [Sender(runtime, each) for each in runtime.destinations]
        self._checked: tuple[int, int, bool] | None = None
        self.loops = [each.loop for each in self._senders]

    def check(self, runtime: Runtime, feeds: bool = True) -> None:
        """For the lease's holder."""
        state = runtime.database.revision(), now() // CHECK_EVERY, feeds
        if state != self._checked:
            if runtime.destinations:  # A start with none is more likely a slip than a removal.
                self._cancel_for_removed()
            check_watches(runtime, feeds)
            self._checked = state
            for loop in self.loops:
                loop.wake()

    def flush(self) -> None:
        """A command that ends with no server running sends the alerts itself."""
        self._runtime.lease.renew()
        if not self._runtime.lease.held:
            return
        self.check(self._runtime)
        deadline = time.monotonic() + FLUSH_SECONDS
        while any(each.has_work() for each in self._senders) and time.monotonic() < deadline:
            self._runtime.lease.renew()
            for loop in self.loops:
                loop.start()
                loop.wake()
            time.sleep(0.1)

    def wait_until_idle(self) -> None:
        """A message that is sent but not recorded would be sent again by the next process."""
        deadline = time.monotonic() + STOP_SECONDS
        for sender in self._senders:
            sender.wait_until_idle(deadline - time.monotonic())

    def _cancel_for_removed(self) -> None:
        """Cancel what waits for a destination that is gone.

        Removing one renumbers the later ones of its service, so an alert that one of those has had
        must not go out again under its new label.
        """
        labels = {each.label for each in self._runtime.destinations}
        with self._runtime.database.write() as session:
            for alert in outbox.with_unsent(session):
                removed = [each for each in alert.deliveries if each.destination not in labels]
                served = {service_of(each.destination) for each in removed if each.status == "sent"}
                for each in alert.deliveries:
                    is_gone = each in removed or service_of(each.destination) in served
                    if is_gone and each.status in UNSENT:
                        each.status, each.error = "cancelled", "A destination was removed."

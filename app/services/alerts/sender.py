"""Sending one destination's alerts from the outbox, in order."""

import threading
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import structlog

from app.background_thread import Loop
from app.services.alerts.changes import FEED_ENDINGS
from app.services.alerts.destinations import Destination
from app.services.alerts.wording import message_for
from app.services.runtime import Runtime
from app.store.alerts import outbox
from app.store.tables import DeliveryRow
from app.times import DAY, SECOND, now

CLAIM_SECONDS = 15  # It is renewed during a send, so only a dead sender's claim runs out.
FIRST_RETRY, LONGEST_RETRY = 2 * SECOND, 300 * SECOND
GIVE_UP_AFTER = 2 * DAY
DIGEST_FROM = 4  # Pools.
log = structlog.get_logger()


class Sender:
    """Each has a thread of its own, so that a dead destination holds up no other."""

    def __init__(self, runtime: Runtime, destination: Destination) -> None:
        self._runtime, self._destination, self._label = runtime, destination, destination.label
        self._unrecorded: tuple[Sequence[DeliveryRow], str | None] | None = None
        self._busy = threading.Lock()
        self.loop = Loop(f"alerts to {self._label}", self.step, seconds=1)

    def step(self) -> None:
        """If the database fails after a send, the next step records it and does not send again."""
        with self._busy:
            if not self._unrecorded and (claimed := self._claim()):
                self._unrecorded = claimed, self._send(claimed)
            if self._unrecorded:
                self._record(*self._unrecorded)
                self._unrecorded = None
                self.loop.wake()

    def has_work(self) -> bool:
        """False while it only waits to try again."""
        with self._runtime.database.read() as session:
            first = outbox.unsent(session, self._label, limit=1)
        return any(each.status == "sending" or each.due <= now() for each in first)

    def wait_until_idle(self, seconds: float) -> None:
        if self._busy.acquire(timeout=max(seconds, 0)):
            self._busy.release()

    def _claim(self) -> Sequence[DeliveryRow]:
        if not (self._runtime.lease.held and self.has_work()):
            return []
        with self._runtime.database.write() as session:
            unsent = outbox.unsent(session, self._label)
            if not unsent or unsent[0].due > now():
                return []
            for each in (claimed := _next_message(unsent)):
                each.status, each.due = "sending", now() + CLAIM_SECONDS * SECOND
                each.attempts += 1
        return claimed

    def _send(self, claimed: Sequence[DeliveryRow]) -> str | None:
        renewal = Loop("alert claim", partial(self._renew, claimed), seconds=CLAIM_SECONDS / 5)
        renewal.start()
        try:
            return self._destination.send(message_for([each.alert for each in claimed]))
        finally:
            renewal.stop()
            renewal.join()

    def _renew(self, claimed: Sequence[DeliveryRow]) -> None:
        with self._runtime.database.write() as session:
            outbox.change_claimed(session, claimed, due=now() + CLAIM_SECONDS * SECOND)

    def _record(self, claimed: Sequence[DeliveryRow], error: str | None) -> None:
        attempts, oldest_wanted = claimed[0].attempts, now() - GIVE_UP_AFTER
        due = now() + min(FIRST_RETRY * 2 ** (attempts - 1), LONGEST_RETRY)
        status = "waiting" if error else "sent"
        with self._runtime.database.write() as session:
            outbox.change_claimed(
                session, claimed, status=status, error=error, attempted=now(), due=due
            )
            if error:
                outbox.give_up(session, self._label, oldest_wanted, error)
        if not error:
            log.info("alert sent", destination=self._label, alerts=len(claimed))
        elif claimed[0].alert.created < oldest_wanted:
            log.error("alert not sent; giving up", destination=self._label, reason=error)
        elif attempts == 1:
            log.error("alert not sent; it will be retried", destination=self._label, reason=error)


def _next_message(unsent: Sequence[DeliveryRow]) -> Sequence[DeliveryRow]:
    """The oldest alert alone or, if an outage has hit many pools, all of its alerts."""
    outage = [*takewhile(lambda each: each.alert.kind in FEED_ENDINGS, unsent)]
    return outage if len({each.alert.pool for each in outage}) >= DIGEST_FROM else unsent[:1]

"""Which process does the background work: one at a time, and another if it falls silent."""

import os
import socket
import time
from uuid import uuid4

import structlog
from psutil import pid_exists

from app.store.database import Database, service_state
from app.store.tables import ServiceRow
from app.times import SECOND, now

LEASE_SECONDS = 10
log = structlog.get_logger()


class Lease:
    """Work is recorded once whoever does it, so a brief overlap costs only time."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._name = f"{socket.gethostname()} {os.getpid()} {uuid4().hex}"
        self._held_until = 0.0
        self._starting = True
        self.term = 0
        """Rises when we take over. A lease that ran out with no taker resumes in the same term."""

    @property
    def held(self) -> bool:
        return time.monotonic() < self._held_until

    def renew(self) -> None:
        """Take or keep the lease if it is free or ours."""
        if self._held_until - time.monotonic() > 0.75 * LEASE_SECONDS:
            return
        with self._database.write() as session:
            state = service_state(session)
            may_take, self._starting = self._may_take(state), False
            if not may_take:
                self._held_until = 0
                return
            renewed = time.monotonic()
            taken_over = state.leader != self._name
            state.leader, state.lease_ends = self._name, now() + LEASE_SECONDS * SECOND
        if taken_over or not self.term:
            self.term += 1
            log.info("coordinating")
        self._held_until = renewed + LEASE_SECONDS

    def release(self) -> None:
        self._held_until = 0
        with self._database.write() as session:
            if (state := service_state(session)).leader == self._name:
                state.leader, state.lease_ends = None, 0

    def _may_take(self, state: ServiceRow) -> bool:
        if not state.leader or state.leader == self._name or state.lease_ends < now():
            return True
        # A restarted server need not wait out its former self. Only at the start, since two
        # containers can share a host name, and would then take the lease from each other for ever.
        host, process, _ = state.leader.rsplit(" ", 2)
        return self._starting and host == socket.gethostname() and not pid_exists(int(process))

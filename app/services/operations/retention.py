"""Removing the artifact folders that the database has stopped referring to."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from app.services.runtime import Runtime
from app.store import retention
from app.store.database import revise
from app.times import now


@contextmanager
def pruning(runtime: Runtime) -> Iterator[Connection]:
    """A write that changes what is served. Whatever it supersedes or deletes is cleared away.

    Only folders that this database named are removed: another may share the directory.
    """
    with runtime.database.write() as connection:
        before = retention.artifact_checksums(connection)
        yield connection
        retention.prune(connection, now())
        revise(connection)
        for checksum in before - retention.artifact_checksums(connection):
            runtime.artifacts.remove(checksum)

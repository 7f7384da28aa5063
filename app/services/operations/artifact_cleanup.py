"""Removing the artifact folders that the database has stopped referring to."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from app.services.runtime import Runtime
from app.store import retention
from app.store.database import invalidate_caches
from app.times import now


@contextmanager
def pruning(runtime: Runtime) -> Iterator[Session]:
    """A write that changes what is served. Whatever it supersedes or deletes is cleared away.

    Only folders that this database named are removed: another may share the directory.
    """
    with runtime.database.write() as session:
        before = retention.artifact_checksums(session)
        yield session
        retention.prune(session, now())
        invalidate_caches(session)
        for checksum in before - retention.artifact_checksums(session):
            runtime.artifacts.remove(checksum)

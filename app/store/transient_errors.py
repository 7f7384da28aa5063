"""Which failures of the database or the disk will pass, so that the same work may be retried."""

import errno

from sqlalchemy import exc

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
DISK_FAULTS = (*DISK_FULL, errno.EIO, errno.EROFS, errno.ESTALE)
SQLITE_FULL, POSTGRES_FULL = "SQLITE_FULL", "53100"
SQLITE_CODES = tuple(
    f"SQLITE_{name}"
    for name in ("BUSY", "LOCKED", "NOMEM", "READONLY", "IOERR", "FULL", "CANTOPEN", "PROTOCOL")
)
POSTGRES_STATES = (
    *("08", "40", "53", "57", "58"),  # Connection, rollback, resources, operator and system.
    *("25006", "25P03", "55P03"),  # A read-only standby, an idle transaction and a busy lock.
)


def is_outage(error: BaseException) -> bool:
    """False for an error that the same statement would meet again, such as a missing table."""
    match error:
        case exc.DBAPIError() if not error.connection_invalidated:
            if code := _code(error):
                return code.startswith(SQLITE_CODES + POSTGRES_STATES)
            return isinstance(error, exc.OperationalError | exc.InterfaceError)  # No server.
        case OSError():
            return error.errno in DISK_FAULTS
    return isinstance(error, exc.DBAPIError | exc.TimeoutError)


def describe(error: BaseException) -> str:
    """An outage in a few words."""
    if isinstance(error, OSError):
        return f"The server's disk is {'full' if error.errno in DISK_FULL else 'failing'}"
    if isinstance(error, exc.DBAPIError) and _code(error) in (SQLITE_FULL, POSTGRES_FULL):
        return "The server's disk is full"
    return "The database is not answering"


def _code(error: exc.DBAPIError) -> str | None:
    return getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None)

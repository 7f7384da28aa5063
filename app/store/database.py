"""Transactions, on SQLite or Postgres.

Readers see one consistent moment and never wait. Writers take turns on both databases, so that
no code above this file has to think about row locks, deadlocks or two writers on one series.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Row,
    create_engine,
    event,
    exc,
    insert,
    make_url,
    select,
    text,
    update,
)

from app.errors import Conflict, Invalid, Unavailable
from app.store.tables import metadata, service

Record = Row[*tuple[Any, ...]]
WRITE_LOCK = 0x43555256  # Any number that is ours among Postgres's advisory locks.
LOCK_WAIT_SECONDS = 120
ROWS_AT_ONCE = 100  # A row can hold megabytes.

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the migrations inside the package; a checkout has them beside it.
MIGRATIONS = next(
    folder for root in (_PACKAGE, _PACKAGE.parent) if (folder := root / "migrations").is_dir()
)


class Database:
    def __init__(self, url: str | URL) -> None:
        self.engine = _engine(_parsed(url))
        self._turn = threading.Lock()  # Fairer and quicker than the database's own waiting.
        if self.engine.name == "sqlite":
            self._begin_read, self._begin_write = "BEGIN", "BEGIN IMMEDIATE"
        else:
            self._begin_read = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            self._begin_write = f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"

    @property
    def exists(self) -> bool:
        """False for an SQLite file that the first transaction would create."""
        return self.engine.name != "sqlite" or Path(self.engine.url.database or "").is_file()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(self._begin_read)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._turn, self.engine.begin() as connection:
            connection.exec_driver_sql(self._begin_write)
            yield connection

    def close(self) -> None:
        self.engine.dispose()

    def migrate(self) -> None:
        with self.explaining(), self.write() as connection:
            if is_outdated(connection):
                command.upgrade(_alembic(connection), "head")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """For a command: the database's failure as one line, which never holds the password."""
        try:
            yield
        except exc.DBAPIError as error:
            url, cause = self.engine.url, str(error.orig).partition("\n")[0].rstrip(".")
            place = f"{url.database} on {url.host}" if url.host else url.database
            raise Unavailable(
                f"Cannot use the database {place}: {cause}. Check CURVECAST_DATABASE_URL."
            ) from None

    def revision(self) -> int:
        """A number that changes whenever a forecast or a leaderboard may have."""
        with self.engine.connect() as connection:
            return connection.execute(_REVISION).scalar_one()


_REVISION = select(service.c.revision)


def service_state(connection: Connection) -> Record:
    return connection.execute(select(service)).one()


def change_service(connection: Connection, **values: Any) -> None:
    connection.execute(update(service).values(**values))


def revise(connection: Connection) -> None:
    """Tell every replica that its cached replies are out of date."""
    change_service(connection, revision=service.c.revision + 1)


def is_outdated(connection: Connection) -> bool:
    """Whether a migration is due. A database from a later release is refused."""
    known = [each.revision for each in ScriptDirectory(str(MIGRATIONS)).walk_revisions()]
    found = MigrationContext.configure(connection).get_current_revision()
    if found not in (None, *known):
        raise Conflict(f"A newer Curvecast wrote this database ({found}). Upgrade Curvecast.")
    return found != known[0]


def copy_rows(source: Connection, target: Connection) -> None:
    """Into empty tables, whichever kind of database each side is."""
    for side in (source, target):
        if side.engine.name != "sqlite":  # Both stay open while the artifacts are copied too.
            side.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    for table in (each for each in metadata.sorted_tables if each is not service):
        found = source.execute(select(table), execution_options={"yield_per": ROWS_AT_ONCE})
        for rows in found.mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
        if table.autoincrement_column is not None:
            _set_last_id(target, table.name, _last_id(source, table.name))
    own = ("id", "revision", "leader", "lease_ends")  # These describe the processes, not the data.
    state = service_state(source)._asdict()
    change_service(target, **{name: value for name, value in state.items() if name not in own})
    revise(target)


def _last_id(connection: Connection, table: str) -> int:
    """Deleted rows count too: a track record still names the benchmarks that they were."""
    query = (
        "SELECT seq FROM sqlite_sequence WHERE name = :table"
        if connection.engine.name == "sqlite"
        else "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))"
    )
    return connection.scalar(text(query), {"table": table}) or 0


def _set_last_id(connection: Connection, table: str, last: int) -> None:
    statements = (
        [
            "DELETE FROM sqlite_sequence WHERE name = :table",
            "INSERT INTO sqlite_sequence VALUES (:table, :last)",
        ]
        if connection.engine.name == "sqlite"
        else ["SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)"]
    )
    for statement in statements if last else ():
        connection.execute(text(statement), {"table": table, "last": last})


def _alembic(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def _parsed(given: str | URL) -> URL:
    with suppress(exc.ArgumentError, ValueError):
        url = make_url(given)
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            return url.set(drivername="sqlite")
        # An @ in the host is the rest of a password, which would then be shown as the host.
        if url.get_backend_name() in ("postgres", "postgresql") and "@" not in (url.host or ""):
            return url.set(drivername="postgresql+psycopg")
    raise Invalid(
        "CURVECAST_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME, "
        "with any special character in the password percent-encoded."
    )


def _engine(url: URL) -> Engine:
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": 10, "max_overflow": 15}
    if url.get_backend_name() != "sqlite":
        timeout = f"-c idle_in_transaction_session_timeout={LOCK_WAIT_SECONDS}s"
        patience = {
            "connect_timeout": 5,
            # Either side's machine may vanish, and a writer would then hold the lock for hours.
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "keepalives_count": 4,
        }
        settings = {name: each for name, each in patience.items() if name not in url.query}
        server = {"options": " ".join([timeout, *url.normalized_query.get("options", ())])}
        return create_engine(url, connect_args=settings | server, pool_pre_ping=True, **options)
    arguments = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
    engine = create_engine(url, connect_args=arguments, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")

    return engine

"""Transactions, on SQLite or Postgres.

Readers see one consistent moment and never wait. Writers take turns on both databases, so that
no code above this file has to think about row locks, deadlocks or two writers on one series.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Engine, Row, create_engine, event, make_url, select, update

from app.errors import Conflict
from app.store.tables import service

Record = Row[*tuple[Any, ...]]
WRITE_LOCK = 0x43555256  # Any number that is ours among Postgres's advisory locks.
LOCK_WAIT_SECONDS = 120

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the migrations inside the package; a checkout has them beside it.
MIGRATIONS = next(
    folder for root in (_PACKAGE, _PACKAGE.parent) if (folder := root / "migrations").is_dir()
)


class Database:
    def __init__(self, url: str) -> None:
        self.engine = _engine(url)
        self._turn = threading.Lock()  # Fairer and quicker than the database's own waiting.
        if self.engine.name == "sqlite":
            self._begin_read, self._begin_write = "BEGIN", "BEGIN IMMEDIATE"
        else:
            self._begin_read = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            self._begin_write = f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"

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

    def migrate(self) -> None:
        with self.write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                message = f"A newer Curvecast wrote this database ({error}). Upgrade Curvecast."
                raise Conflict(message) from error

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


def _engine(text: str) -> Engine:
    url = make_url(text)
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": 10, "max_overflow": 15}
    if url.get_backend_name() != "sqlite":
        # A writer whose machine vanished would otherwise hold the write lock for hours.
        limits = f"-c idle_in_transaction_session_timeout={LOCK_WAIT_SECONDS}s"
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": 5, "options": limits},
            pool_pre_ping=True,
            **options,
        )
    arguments = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
    engine = create_engine(url, connect_args=arguments, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")

    return engine

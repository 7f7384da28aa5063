"""Transactions, on SQLite or Postgres.

Readers see one consistent moment and never wait. Writers take turns on both databases, so that
no code above this file has to think about row locks, deadlocks or two writers on one series.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, exc
from sqlalchemy.orm import Session, sessionmaker

from app.errors import Conflict, Invalid, Unavailable
from app.store.tables import ServiceRow

WRITE_LOCK = 0x43555256  # Any number that is ours among Postgres's advisory locks.
LOCK_WAIT_SECONDS = 120

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the migrations inside the package; a checkout has them beside it.
MIGRATIONS = next(
    folder for root in (_PACKAGE, _PACKAGE.parent) if (folder := root / "migrations").is_dir()
)


class Database:
    def __init__(self, url: str | URL) -> None:
        self.engine = _engine(_parsed(url))
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)
        self._write_lock = threading.Lock()  # Fairer and quicker than the database's own waiting.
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
    def read(self) -> Iterator[Session]:
        with self._sessions() as session:
            session.connection().exec_driver_sql(self._begin_read)
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Changes to the rows that it loads are saved as it ends."""
        with self._write_lock, self._sessions.begin() as session:
            session.connection().exec_driver_sql(self._begin_write)
            yield session

    def close(self) -> None:
        self.engine.dispose()

    def migrate(self) -> None:
        with self.explaining(), self.write() as session:
            if is_outdated(session):
                command.upgrade(_alembic(session.connection()), "head")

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


_REVISION = sa.select(ServiceRow.__table__.c.revision)


def service_state(session: Session) -> ServiceRow:
    return session.scalars(sa.select(ServiceRow)).one()


def invalidate_caches(session: Session) -> None:
    """Tell every replica that its cached replies are out of date."""
    session.execute(sa.update(ServiceRow).values(revision=ServiceRow.revision + 1))


def is_outdated(session: Session) -> bool:
    """Whether a migration is due. A database from a later release is refused."""
    known = [each.revision for each in ScriptDirectory(str(MIGRATIONS)).walk_revisions()]
    found = MigrationContext.configure(session.connection()).get_current_revision()
    if found not in (None, *known):
        raise Conflict(f"A newer Curvecast wrote this database ({found}). Upgrade Curvecast.")
    return found != known[0]


def _alembic(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def _parsed(given: str | URL) -> URL:
    with suppress(exc.ArgumentError, ValueError):
        url = sa.make_url(given)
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
        timeouts = {
            "connect_timeout": 5,
            # Either side's machine may vanish, and a writer would then hold the lock for hours.
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "keepalives_count": 4,
        }
        settings = {name: each for name, each in timeouts.items() if name not in url.query}
        server = {"options": " ".join([timeout, *url.normalized_query.get("options", ())])}
        return sa.create_engine(url, connect_args=settings | server, pool_pre_ping=True, **options)
    arguments = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
    engine = sa.create_engine(url, connect_args=arguments, **options)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")

    return engine

import errno
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import make_url, text
from sqlalchemy.exc import DBAPIError

from app.errors import Conflict
from app.store.database import Database, service_state
from app.store.lease import Lease
from app.store.tables import Base
from app.store.transient_errors import is_outage
from tests.support.server import free_port


def test_the_migrations_make_exactly_the_tables(database):
    with database.read() as session:
        context = MigrationContext.configure(
            session.connection(), opts={"compare_server_default": True}
        )
        assert compare_metadata(context, Base.metadata) == []


def test_a_newer_release_s_database_is_refused(database):
    with database.write() as session:
        session.connection().exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Conflict, match=r"A newer Curvecast wrote this database.*Upgrade"):
        database.migrate()


def test_writers_of_several_replicas_take_turns(database, database_url):
    def count_to_twenty(_):
        with closing(Database(database_url)) as own:
            for _ in range(20):
                with own.write() as session:
                    service_state(session).revision += 1

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(count_to_twenty, range(3)))
    assert database.revision() == 60


def test_the_lease_has_one_holder_until_it_is_released_or_runs_out(database, monkeypatch):
    monkeypatch.setattr("app.store.lease.LEASE_SECONDS", 3600)
    first, second, third = (Lease(database) for _ in range(3))
    first.renew()
    second.renew()
    assert (first.held, second.held) == (True, False)

    first.release()
    second.renew()
    first.renew()
    assert (first.held, second.held) == (False, True)

    with database.write() as session:
        service_state(session).lease_ends = 1
    third.renew()
    assert third.held


def test_options_in_a_postgres_url_are_kept(postgres):
    url = make_url(postgres.new_database()).update_query_dict({"options": "-c work_mem=7MB"})
    with closing(Database(url)) as database, database.read() as session:
        names = ("work_mem", "idle_in_transaction_session_timeout")
        assert [session.scalar(text(f"SHOW {name}")) for name in names] == ["7MB", "2min"]


def test_only_an_error_that_may_pass_is_an_outage(database):
    with pytest.raises(DBAPIError) as missing, database.read() as session:
        session.connection().exec_driver_sql("SELECT * FROM gone")
    with pytest.raises(DBAPIError) as refused:
        Database(f"postgresql://nobody@127.0.0.1:{free_port()}/none").revision()
    errors = (missing.value, PermissionError(errno.EACCES, ""), ConnectionResetError())
    assert not any(map(is_outage, errors))
    assert is_outage(refused.value) and is_outage(OSError(errno.ENOSPC, ""))

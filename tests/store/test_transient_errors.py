import errno

import pytest
from sqlalchemy.exc import DBAPIError

from app.store.database import Database
from app.store.transient_errors import is_outage
from tests.support.server import closed_port


def test_only_an_error_that_may_pass_is_an_outage(database):
    with pytest.raises(DBAPIError) as missing, database.read() as session:
        session.connection().exec_driver_sql("SELECT * FROM gone")
    with pytest.raises(DBAPIError) as refused:
        Database(f"postgresql://nobody@127.0.0.1:{closed_port()}/none").revision()
    errors = (missing.value, PermissionError(errno.EACCES, ""), ConnectionResetError())
    assert not any(map(is_outage, errors))
    assert is_outage(refused.value) and is_outage(OSError(errno.ENOSPC, ""))

import os
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from app.gc_threshold import raise_gc_threshold

raise_gc_threshold()
os.environ["OMP_NUM_THREADS"] = "1"  # As on the workers, so that numbers match theirs.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of third-party pools, coins and exports, which the project does not ship."""
    if "CURVECAST_TEST_DATA" not in os.environ:
        pytest.skip("set CURVECAST_TEST_DATA to the folder of real pools, coins and exports")
    return Path(os.environ["CURVECAST_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import Postgres, programs

    if not programs():
        pytest.skip("install Postgres to test against it")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server on SQLite for all who can share: use names of your own, and name benchmarks."""
    from tests.support.server import Server

    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def postgres_server(postgres, tmp_path_factory):
    from tests.support.server import Server

    folder = tmp_path_factory.mktemp("postgres-server")
    with Server(folder, database_url=postgres.new_database()) as running:
        yield running


@pytest.fixture(scope="module", params=["server", "postgres_server"], ids=["sqlite", "postgres"])
def either(request):
    """A shared server on each of the two databases."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """Of an empty database."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'empty.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def database(database_url):
    from app.store.database import Database

    with closing(Database(database_url)) as opened:
        opened.migrate()
        yield opened

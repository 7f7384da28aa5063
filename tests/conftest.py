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

SLOWEST = (
    "tests/forecasting/models/test_checks.py",
    "tests/acceptance/",
    "tests/cli/",
    "tests/services/",
    "tests/client/",
    "tests/api/",
    "tests/store/",
    "tests/install/",
)


def pytest_collection_modifyitems(items):
    """Slow files start first, so that no process is left to run one alone at the end."""

    def rank(item):
        matches = (at for at, path in enumerate(SLOWEST) if item.nodeid.startswith(path))
        return next(matches, len(SLOWEST))

    items.sort(key=rank)


@pytest.fixture(scope="session")
def data():
    """The folder of third-party pools, coins and exports, which the project does not ship."""
    if "CURVECAST_TEST_DATA" not in os.environ:
        pytest.skip("set CURVECAST_TEST_DATA to the folder of real pools, coins and exports")
    return Path(os.environ["CURVECAST_TEST_DATA"]).resolve()


@pytest.fixture
def recorded(data):
    return data.parent / "sources" / "recorded"


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import Postgres, programs

    if not programs():
        pytest.skip("install Postgres to test against it")
    with Postgres() as server:
        yield server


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


@pytest.fixture(scope="session")
def _sqlite_process(tmp_path_factory):
    from tests.support.shared_server import shared_server

    with shared_server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def _postgres_process(postgres, tmp_path_factory):
    from tests.support.shared_server import shared_server

    folder = tmp_path_factory.mktemp("postgres-server")
    with shared_server(folder, database_url=postgres.new_database()) as running:
        yield running


@pytest.fixture(scope="module")
def server(_sqlite_process):
    """On SQLite, and empty when each file starts. A start takes seconds, so the process is reused.

    The file's tests share its data: one that changes any uses names of its own.
    """
    yield _sqlite_process
    _sqlite_process.reset()


@pytest.fixture
def empty_server(server):
    """For a test that lists every series, reads the newest benchmark, or makes a source fail.

    It empties `server`, so it cannot share a file with module fixtures that store data there.
    """
    server.reset()
    yield server
    server.reset()


@pytest.fixture(scope="module")
def postgres_server(_postgres_process):
    yield _postgres_process
    _postgres_process.reset()


@pytest.fixture(scope="module", params=["server", "postgres_server"], ids=["sqlite", "postgres"])
def either(request):
    """The file's server on each of the two databases."""
    return request.getfixturevalue(request.param)

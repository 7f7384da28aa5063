import os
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

import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["OMP_NUM_THREADS"] = "1"  # As on the workers, so that numbers match theirs.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of third-party pools, coins and exports, which the project does not ship."""
    if "CURVECAST_TEST_DATA" not in os.environ:
        pytest.skip("set CURVECAST_TEST_DATA to the folder of real pools, coins and exports")
    return Path(os.environ["CURVECAST_TEST_DATA"]).resolve()

import pytest

from tests.cli.running import commands_to


@pytest.fixture
def curvecast(empty_server, tmp_path):
    """Runs a command line against an empty server, in a folder of the test's own."""
    with commands_to(empty_server, tmp_path) as run:
        yield run

import pytest

from tests.support.server import Server


@pytest.fixture(scope="session")
def postgres_server(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("postgres-server")
    with Server(folder, database_url=postgres.new_database()) as running:
        yield running


@pytest.fixture(scope="module", params=["server", "postgres_server"], ids=["sqlite", "postgres"])
def either(request):
    """A shared server on each of the two databases."""
    return request.getfixturevalue(request.param)

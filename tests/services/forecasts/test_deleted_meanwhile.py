"""A deletion between two steps of one request gives a 404, and stores no substitute."""

import shutil

import pytest

from app.client.local import local
from app.errors import NotFound
from app.services.forecasts import read
from app.settings import Settings
from app.store.tables import BenchmarkRow, SeriesRow
from tests.store.make_fixture import FIXTURES


@pytest.fixture
def client(tmp_path):
    """On a database with the pool `kept` and its benchmark 1."""
    shutil.unpack_archive(FIXTURES / "0.1.0.zip", tmp_path)
    url = f"sqlite:///{tmp_path}/curvecast.db"
    with local(Settings(database_url=url, models_store=tmp_path / "models_store")) as connected:
        yield connected


@pytest.mark.parametrize("step", ["create_forecasts", "reply_fields"])
@pytest.mark.parametrize("deleted", [BenchmarkRow, SeriesRow])
def test_a_deletion_before_this_step_is_a_404(client, monkeypatch, step, deleted):
    original = getattr(read, step)

    def after_a_deletion(runtime, *arguments):
        with runtime.database.write() as session:
            session.delete(session.get(deleted, 1))
        return original(runtime, *arguments)

    monkeypatch.setattr(read, step, after_a_deletion)
    with pytest.raises(NotFound, match="deleted"):
        client.get("/pools/kept/forecast", model="trailing_1d", level=0.5)

"""What each release wrote still opens and serves. `make_fixture.py` writes the fixtures."""

import json
import shutil

import pandas as pd
import pytest

from app.store.artifacts import FORMAT
from tests.store.make_fixture import FIXTURES
from tests.support.server import Server, until

RELEASES = sorted(FIXTURES.glob("*.zip"))


def test_the_fixtures_are_there_and_small():
    assert RELEASES
    assert all(each.stat().st_size < 500_000 for each in RELEASES)


@pytest.mark.parametrize("release", RELEASES, ids=lambda each: each.stem)
def test_a_release_s_files_open_and_serve_forecasts(release, tmp_path):
    shutil.unpack_archive(release, tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())
    with Server(tmp_path) as server:
        stored = server.get("/pools/kept/observations", limit=10_000)["items"]
        for now, then in zip(stored, expected["observations"], strict=True):
            assert then.items() <= now.items()
        rows = server.get("/leaderboard")["rows"]
        assert {row["model"]: row["skill"] for row in rows} == expected["skill"]

        server.upload("kept", pd.DataFrame(expected["newer"]), simulated=True)
        for model, return_pct in expected["return_pct"].items():
            path = f"/pools/kept/forecast?model={model}"
            if expected["format"] == FORMAT:
                # If features or weights have changed meaning since a release, raise FORMAT.
                assert server.get(path)["return_pct"] == pytest.approx(return_pct, rel=1e-4)
            else:  # Its artifacts are retrained from its frozen data.
                until(lambda path=path: server.http.get(path).is_success)

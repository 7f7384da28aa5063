import os
from pathlib import Path

import pytest

MODELS = (
    "Patient",
    "Stuck",
    "Greedy",
    "Unstorable",
    "Peeking",
    "Smoothed",
    "Prescient",
    "Elephant",
)


@pytest.fixture(scope="module")
def plug_ins(tmp_path_factory):
    """Installs `plug_ins.py` for the processes that this module's tests start."""
    site = tmp_path_factory.mktemp("site")
    (package := site / "misbehaving-1.dist-info").mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: misbehaving\nVersion: 1\n")
    points = [f"{name} = tests.faults.plug_ins:{name}" for name in MODELS]
    (package / "entry_points.txt").write_text("\n".join(["[curvecast.models]", *points]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", f"{site}{os.pathsep}{Path(__file__).parents[2]}", os.pathsep)
        yield

"""What the image and compose are given."""

import re
import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from app.settings import Settings

ROOT = Path(__file__).parents[2]


def test_the_lock_pins_every_dependency_within_its_bounds():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", line) for line in lines)
    locked = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    torch = re.search(r"torch==\S+", (ROOT / "constraints.txt").read_text())[0]
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for need in map(Requirement, [*needs, torch]):
        if not need.marker or need.marker.evaluate({"sys_platform": "linux"}):
            pin = locked.get(canonicalize_name(need.name))
            assert pin and pin in need.specifier, f"{need}: run `make lock`"


def test_compose_passes_on_each_setting_and_empty_means_the_default(monkeypatch):
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    passed = {name: services[name]["environment"] for name in ("api", "worker", "quantum")}
    names = {name for each in passed.values() for name in each if name.startswith("CURVECAST_")}
    assert names == {f"CURVECAST_{field.upper()}" for field in Settings.model_fields}
    assert all("CURVECAST_LOG_LEVEL" in each for each in passed.values())
    assert "CURVECAST_DEVICE" in passed["worker"]
    assert passed["api"]["HTTPS_PROXY"] is None  # Passed only if it is set.

    monkeypatch.setattr("os.environ", dict.fromkeys(names, ""))
    assert Settings() == Settings.model_construct()

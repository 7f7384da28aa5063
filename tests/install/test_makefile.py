"""What `make install` takes from which index."""

import io
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZipFile

import pytest

from tests.support.stand_ins.outside import StandIn

ROOT = Path(__file__).parents[2]
TORCH = re.search(r"torch==(\S+)", (ROOT / "constraints.txt").read_text())[1]
PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import os, shutil
def build_editable(folder, *_, **__):
    return os.path.basename(shutil.copy("stub-1-py3-none-any.whl", folder))
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has two builds of torch")


def wheel(name, version, *needs):
    """A wheel's file name and bytes. It holds no code."""
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    files = {
        "METADATA": "\n".join([*metadata, *(f"Requires-Dist: {each}" for each in needs)]),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        "RECORD": "",
    }
    with ZipFile(content := io.BytesIO(), "w") as archive:
        for file, text in files.items():
            archive.writestr(f"{name}-{version}.dist-info/{file}", text)
    return f"{name}-{version}-py3-none-any.whl", content.getvalue()


class Index(StandIn):
    def __init__(self, *wheels):
        super().__init__()
        self.wheels = dict(wheels)

    def answer(self, path, query, body):
        if content := self.wheels.get(unquote(path).strip("/")):
            return 200, content
        links = "".join(f'<a href="/{name}">{name}</a>' for name in self.wheels)
        return 200, f"<!DOCTYPE html>{links}".encode(), {"Content-Type": "text/html"}


@pytest.fixture
def cpu_index():
    with Index(wheel("torch", f"{TORCH}+cpu", "sympy")) as index:
        yield index


@pytest.fixture
def make(tmp_path):
    """Runs our Makefile on a project that needs only torch. The default index is on loopback."""
    for name in ("Makefile", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "pyproject.toml").write_text(PROJECT)
    (tmp_path / "backend.py").write_text(BACKEND)
    name, content = wheel("stub", 1, "torch")
    (tmp_path / name).write_bytes(content)
    venv.create(tmp_path / ".venv", symlinks=True)
    programs = tmp_path / ".venv/bin"

    def program(name, command):
        (programs / name).write_text(f"#!/bin/sh\n{command}\n")
        (programs / name).chmod(0o755)

    # Quicker than installing pip there.
    program("pip", f'exec "{sys.executable}" -m pip --python "{programs}/python" "$@"')

    def run(cpu_index_url, *options, gpu=False):
        program("nvidia-smi", "true" if gpu else "false")
        variables = {
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": default.url,
            "PIP_NO_CACHE_DIR": "1",
            "TORCH_CPU_INDEX": cpu_index_url,
        }
        command = ["make", *options, "install"]
        ran = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    with Index(
        wheel("torch", TORCH, "sympy", "cuda"), wheel("sympy", 1), wheel("cuda", 1)
    ) as default:
        yield run


def installed(folder):
    return {each.stem for each in folder.glob(".venv/lib/*/site-packages/*.dist-info")}


@on_linux
def test_with_no_gpu_torch_alone_comes_from_the_cpu_index(make, cpu_index, tmp_path):
    make(cpu_index.url)
    assert installed(tmp_path) == {"stub-1", f"torch-{TORCH}+cpu", "sympy-1"}
    assert all("torch" in path for path in cpu_index.requests)


@on_linux
def test_a_cpu_index_that_fails_is_tried_once(make, cpu_index, tmp_path):
    cpu_index.outage = "drop"
    make(cpu_index.url)
    assert installed(tmp_path) == {"stub-1", f"torch-{TORCH}", "sympy-1", "cuda-1"}
    assert len(cpu_index.requests) == 1


@on_linux
def test_with_a_gpu_or_an_empty_variable_no_other_index_is_named(make, cpu_index):
    assert "--index-url" in make(cpu_index.url, "--dry-run")
    assert "--index-url" not in make(cpu_index.url, "--dry-run", gpu=True)
    assert "--index-url" not in make("", "--dry-run")

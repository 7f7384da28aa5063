import io
import json
import os
import shlex
import sys
import time
import tomllib
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest

from app.cli import main
from tests.support.doc_examples import PLUG_IN, add_files
from tests.support.outside import BinanceStandIn, CurveStandIn
from tests.support.server import Server, environment


class TickingBinance(BinanceStandIn):
    """`check-sources` compares its clock with this machine's."""

    def answer(self, path, query, body):
        self.now = int(time.time() * 1_000)
        return super().answer(path, query, body)


@pytest.fixture(scope="module")
def plug_in_paths(tmp_path_factory):
    """The example's code, and the record of its entry point that pip would write."""
    site = tmp_path_factory.mktemp("site")
    project = tomllib.loads((PLUG_IN / "pyproject.toml").read_text())["project"]
    (record := site / "curvecast_ridge-0.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0\n")
    ((group, points),) = project["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {path}" for name, path in points.items())]
    (record / "entry_points.txt").write_text("\n".join(lines))
    return [str(site), str(PLUG_IN)]


@pytest.fixture(scope="module")
def curve():
    with CurveStandIn(days=70) as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def keyed(tmp_path_factory, plug_in_paths, curve):
    """A server with a key, the plug-in, and stand-ins for its sources. Commands go to it."""
    with TickingBinance(days=40) as binance, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.pathsep.join(plug_in_paths))
        patch.setenv("no_proxy", "127.0.0.1")
        sources = {"curve_url": curve.url, "curve_api_url": curve.url, "binance_url": binance.url}
        folder = add_files(tmp_path_factory.mktemp("keyed"))
        with Server(folder, api_key="a key", **sources) as server:
            patch.setattr(os, "environ", environment(url=server.url, **server.settings))
            patch.setattr("app.logs.configure", lambda level: None)  # It would outlast the tests.
            yield server


@pytest.fixture(scope="module")
def curvecast(keyed):
    """Runs a command line in the server's folder, within this process. It may use * and >."""

    def run(line):
        command, _, file = line.removeprefix("curvecast ").partition(" > ")
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
        with chdir(keyed.folder), pytest.MonkeyPatch.context() as patch:
            words = [each for word in shlex.split(command) for each in _expanded(word)]
            patch.setattr(sys, "argv", ["curvecast", *words])
            with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ending:
                main()
        text = out.buffer.getvalue().decode()
        if file:
            (keyed.folder / file).write_text(text)
        parsed = json.loads(text) if text and "--json" in words else None
        return SimpleNamespace(code=ending.value.code, out=text, err=err.getvalue(), json=parsed)

    return run


def _expanded(word):
    return sorted(map(str, Path().glob(word))) if "*" in word else [word]

"""Running command lines within this process, against a server."""

import io
import json
import os
import shlex
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest

from app.cli import main
from app.sources.files import observations_csv
from tests.support.server import environment


@contextmanager
def commands_to(server, folder):
    """Gives a function that runs a command line. It may use * and >, and runs in `folder`."""
    with pytest.MonkeyPatch.context() as patch:
        variables = environment(url=server.url, **server.settings) | {"no_proxy": "127.0.0.1"}
        patch.setattr(os, "environ", variables)
        patch.setattr("app.logs.configure", lambda level: None)  # It would outlast the tests.
        patch.chdir(folder)
        yield _run


def run_all(curvecast, blocks):
    """What the blocks of command lines print. Each line must succeed."""
    ran = [curvecast(line) for block in blocks for line in block.splitlines()]
    assert [each.code for each in ran] == [0] * len(ran), [each.err for each in ran]
    # The files end long before the synced pool does, so the ranking leaves them out.
    assert all("data is stale" in line for each in ran for line in each.err.splitlines())
    return "".join(each.out for each in ran)


def write(name, frame):
    Path(name).write_bytes(observations_csv(frame, "pool"))


def imported(report):
    """The packages in the output of `python -X importtime`."""
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}


def _run(line):
    command, _, file = line.removeprefix("curvecast ").partition(" > ")
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    words = [each for word in shlex.split(command) for each in _expanded(word)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["curvecast", *words])
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ending:
            main()
    text = out.buffer.getvalue().decode()
    if file:
        Path(file).write_text(text)
    parsed = json.loads(text) if text and "--json" in words else None
    return SimpleNamespace(code=ending.value.code, out=text, err=err.getvalue(), json=parsed)


def _expanded(word):
    return sorted(map(str, Path().glob(word))) if "*" in word else [word]

"""One server on SQLite, with its own cluster. If a test stops it, it is started for the next."""

import json
import shutil
import sys

import psutil
import pytest

from benchmarks.faults import Trial
from tests.faults.layouts import PATIENCE, Single, alive, family, kill_alone, start_training
from tests.faults.plug_ins import HOLD
from tests.support.checks import refusal, rows_by_model
from tests.support.server import pool, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process controls")


@pytest.fixture(scope="module")
def layout(tmp_path_factory, plug_ins):
    settings = {"workers": 2, "worker_memory": "512MiB", "device": "cuda"}
    with Single(tmp_path_factory.mktemp("single"), **settings) as running:
        running.api.upload("steady", pool())
        yield running


@pytest.fixture
def api(layout):
    server, usual = layout.api, dict(layout.api.settings)
    if server.process.poll() is not None:
        server.start()
    yield server
    (server.folder / HOLD).unlink(missing_ok=True)
    if server.settings != usual:
        server.stop()
        server.settings = usual


def reasons(benchmark):
    return {each["model"]: each["reason"] for each in benchmark["failures"]}


def test_kills_lose_nothing_and_change_no_number(layout, api):
    counts = Trial(layout, ["patient"], pools=3, seed=0).run(["worker", "scheduler"])
    assert counts["benchmarks with the same numbers"] >= 1
    assert counts["uploads accepted and kept"] == 2


def test_a_cancel_stops_the_process_that_trains(api):
    benchmark, trainer = start_training(api, api.folder, pools=["steady"], models=["stuck"])
    assert api.post(f"/benchmarks/{benchmark}/cancel")["status"] == "cancelled"
    until(lambda: not alive([trainer]), PATIENCE)


def test_a_task_that_exhausts_memory_or_cannot_be_stored_fails_alone(api):
    asked = {"pools": ["steady"], "models": ["greedy", "unstorable", "patient"]}
    benchmark = api.ended(api.post("/benchmarks", asked)["id"], PATIENCE)
    assert benchmark["status"] == "partial"
    assert reasons(benchmark).keys() == {"greedy", "unstorable"}
    assert "out of memory. Raise CURVECAST_WORKER_MEMORY" in reasons(benchmark)["greedy"]
    assert "half a character" in reasons(benchmark)["unstorable"]
    assert "patient" in rows_by_model(api, benchmark)


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="needs a machine with no GPU")
def test_a_missing_gpu_that_was_asked_for_fails_only_the_networks(api):
    asked = {"pools": ["steady"], "models": ["gru", "patient"]}
    benchmark = api.ended(api.post("/benchmarks", asked)["id"], PATIENCE)
    assert reasons(benchmark).keys() == {"gru"}
    assert "CURVECAST_DEVICE is cuda, but torch cannot use a GPU" in reasons(benchmark)["gru"]


def test_a_full_disk_refuses_writes_and_then_work_resumes(api):
    (api.folder / HOLD).touch()
    benchmark, _ = start_training(api, api.folder, pools=["steady"], models=["patient"])
    server = psutil.Process(api.process.pid)
    usual = server.rlimit(psutil.RLIMIT_FSIZE)
    server.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))  # For its database, artifacts and log.
    try:
        (api.folder / HOLD).unlink()
        assert "Nothing was changed" in refusal(api.send("late", pool()), 503)
        until(lambda: not api.get("/ready")["coordinating"], PATIENCE)  # It could not renew.
        assert api.get(f"/benchmarks/{benchmark}")["status"] in ("queued", "running")
        assert api.get("/pools/steady")["observations"] == len(pool())
    finally:
        server.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert api.ended(benchmark, PATIENCE)["status"] == "succeeded"
    assert api.get("/pools/steady/forecast", model="patient")["benchmark"] == benchmark
    assert api.upload("late", pool())["added"] == len(pool())


def test_a_stuck_worker_dies_with_its_server_and_its_task_then_times_out_alone(api):
    benchmark, trainer = start_training(api, api.folder, pools=["steady"], models=["stuck"])

    def only_it_is_left():
        progress = api.get(f"/benchmarks/{benchmark}")["progress"]
        return progress["done"] == progress["total"] - 1

    until(only_it_is_left, PATIENCE)
    kill_alone(api.process)
    assert not alive([trainer])
    api.settings["task_timeout_seconds"] = 1
    ended = api.start().ended(benchmark, PATIENCE)
    assert ended["status"] == "partial"
    assert reasons(ended) == {
        "stuck": "Stopped after 1 seconds. Raise CURVECAST_TASK_TIMEOUT_SECONDS."
    }
    assert "trailing_1d" in rows_by_model(api, ended)


def test_sigterm_leaves_no_process_and_no_complaint(api):
    until(lambda: api.http.get("/ready").json().get("workers", {}).get("classical train"), PATIENCE)
    members, before = family(api.process), len(api.log)
    api.stop()
    until(lambda: not alive(members), PATIENCE)
    assert {json.loads(line)["level"] for line in api.log[before:].splitlines()} <= {"info"}

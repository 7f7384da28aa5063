"""docker-compose.yml's commands as plain processes, with two API replicas on one Postgres.

The tests share one layout. Whatever one of them stops is started again before the next.
"""

import asyncio
import socket
import ssl
import sys

import pytest

from app import __version__
from app.compute.cluster import certificates
from app.compute.cluster.roles import Worker
from benchmarks.faults import Trial
from tests.faults.layouts import (
    COMPOSE,
    PATIENCE,
    SECRETS,
    Compose,
    alive,
    family,
    kill_alone,
    start_training,
)
from tests.faults.plug_ins import HOLD
from tests.support.checks import predictions, refusal, rows_by_model
from tests.support.server import pool, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process controls")
PATIENT = {"pools": ["one", "two"], "models": ["patient"]}


@pytest.fixture(scope="module")
def compose(tmp_path_factory, postgres, plug_ins):
    with Compose(tmp_path_factory.mktemp("compose"), postgres, quantum_wait_seconds=1) as running:
        for seed, name in enumerate(PATIENT["pools"]):
            running.api.upload(name, pool(seed))
        yield running


@pytest.fixture
def layout(compose):
    return made_whole(compose)


@pytest.fixture(scope="module")
def undisturbed(compose):
    api = made_whole(compose).api
    return numbers(api, api.post("/benchmarks", PATIENT)["id"])


def made_whole(layout):
    def usual(replica):
        ready = replica.http.get("/ready").json()
        return [*ready.get("workers", {}).values()] == [1] * 4 and not ready["refused_versions"]

    (layout.folder / "worker" / HOLD).unlink(missing_ok=True)
    layout.up()
    until(lambda: all(map(usual, layout.replicas)), PATIENCE)
    return layout


def workers(replica):
    return replica.http.get("/ready").json().get("workers", {})


def numbers(replica, benchmark):
    ended = replica.ended(benchmark, PATIENCE)
    assert ended["status"] == "succeeded"
    return [predictions(replica, ended, series=name, model="patient") for name in ("one", "two")]


def same(ours, theirs):
    return all(len(a) and a.equals(b) for a, b in zip(ours, theirs, strict=True))


def test_the_three_calls_work_across_replicas(layout):
    leader = layout.leader()
    (other,) = (each for each in layout.replicas if each is not leader)
    asked = {"pools": ["one", "two"], "models": ["xgboost"]}
    benchmark = other.ended(other.post("/benchmarks", asked)["id"], PATIENCE)
    assert benchmark["status"] == "succeeded"
    assert "xgboost" in rows_by_model(leader, benchmark)
    forecast = other.get("/pools/one/forecast", model="xgboost")
    assert forecast["lower"] < forecast["forecast"] < forecast["upper"]
    assert leader.get("/pools/one/forecast", model="xgboost") == forecast
    assert not other.get("/ready")["coordinating"]


def test_workers_see_neither_the_database_nor_the_artifacts(layout, undisturbed):
    assert any((layout.folder / "volumes/data/models_store").iterdir())
    for name in ("scheduler", "worker", "quantum"):
        assert COMPOSE["services"][name]["volumes"] == ["certs:/certs:ro"]
        assert COMPOSE["services"][name]["networks"] == ["compute"]
        for process in family(layout.running[name]):
            given = " ".join(process.environ().values())
            for secret in (layout.database_url, "volumes/data", *SECRETS.values()):
                assert secret not in given
            for each in process.net_connections():
                assert each.laddr.ip == "127.0.0.1"
                assert not each.raddr or each.raddr.port != layout.postgres.port


def test_the_health_checks_pass_and_no_secret_is_logged(layout):
    for name in ("api-1", "scheduler", "worker"):
        checked = layout.check_health(name)
        assert checked.returncode == 0, checked.stderr
    for name in layout.running:
        assert not any(secret in layout.log(name) for secret in SECRETS.values())


def test_the_scheduler_answers_only_those_who_hold_its_certificate(layout, tmp_path):
    def greeting(folder):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if folder:
            context.load_cert_chain(*(folder / name for name in certificates.FILES))
        address = ("127.0.0.1", layout.scheduler_port)
        try:
            with context.wrap_socket(socket.create_connection(address, PATIENCE)) as connection:
                return connection.recv(100)
        except (ssl.SSLError, ConnectionError):
            return b""

    certificates.write(tmp_path)
    assert greeting(layout.folder / "volumes/certs")
    assert not greeting(None)
    assert not greeting(tmp_path)


def test_a_worker_of_another_version_is_told_so(layout):
    older = "import app; app.__version__ = '0.0.1'; from app.cli import main; main()"
    refused = layout.run("worker-old", ["python", "-c", older, "worker"])
    assert refused.returncode == 1
    assert f"runs Curvecast 0.0.1, but the scheduler runs {__version__}" in refused.stderr


def test_a_worker_of_another_version_that_joins_anyway_gets_no_work(layout, tmp_path):
    import distributed

    async def readiness_beside_it():
        async with distributed.Worker(
            f"tls://127.0.0.1:{layout.scheduler_port}",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=tmp_path,
            security=certificates.read(layout.folder / "volumes/certs").security(),
            resources=Worker("", "classical", True, "0.0.1").resources,
        ):
            await asyncio.to_thread(until, lambda: layout.api.get("/ready")["refused_versions"])
            return layout.api.get("/ready")

    ready = asyncio.run(readiness_beside_it())
    assert (ready["refused_versions"], ready["workers"]["classical train"]) == (["0.0.1"], 1)


def test_the_other_replica_takes_over_mid_run(layout, undisturbed):
    leader, folder = layout.leader(), layout.folder / "worker"
    (other,) = (each for each in layout.replicas if each is not leader)
    (folder / HOLD).touch()
    benchmark, trainer = start_training(leader, folder, **PATIENT)
    kill_alone(leader.process)
    until(lambda: other.get("/ready")["coordinating"], PATIENCE)
    until(lambda: not alive([trainer]), PATIENCE)  # It was busy with a task that nobody awaits.
    (folder / HOLD).unlink()
    assert same(numbers(other, benchmark), undisturbed)


def test_with_the_quantum_worker_down_only_quantum_work_fails(layout):
    members = family(layout.running["quantum"])
    assert layout.stop("quantum") == 0
    until(lambda: not alive(members), PATIENCE)
    assert "No quantum worker has joined" in layout.check_health("quantum").stderr

    asked = {"pools": ["one"], "models": ["qnn", "patient"]}
    benchmark = layout.api.ended(layout.api.post("/benchmarks", asked)["id"], PATIENCE)
    (failure,) = benchmark["failures"]
    assert (benchmark["status"], failure["model"]) == ("partial", "qnn")
    assert "Start one with `curvecast worker --role quantum`" in failure["reason"]
    assert layout.api.get("/pools/one/forecast", model="patient")["benchmark"] == benchmark["id"]


def test_kills_lose_nothing_and_change_no_number(layout):
    counts = Trial(layout, ["patient"], pools=3, seed=0).run(["postgres", "scheduler"])
    assert counts["benchmarks with the same numbers"] >= 1


def test_workers_join_and_leave_mid_run(layout, undisturbed):
    (layout.folder / "worker" / HOLD).touch()
    benchmark, _ = start_training(layout.api, layout.folder / "worker", **PATIENT)
    layout.start("worker-2")
    until(lambda: layout.api.get(f"/benchmarks/{benchmark}")["progress"]["done"], PATIENCE)
    assert layout.stop("worker") == 0
    assert same(numbers(layout.api, benchmark), undisturbed)

    layout.stop("worker-2")
    until(lambda: not workers(layout.api), PATIENCE)
    reply = layout.api.http.get("/pools/two/forecast?model=patient")
    assert "No classical worker is running" in refusal(reply, 503)

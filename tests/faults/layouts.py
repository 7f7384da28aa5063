"""The two ways to run Curvecast, as real processes on loopback, each of which can be killed."""

import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from tests.faults.plug_ins import TRAINER
from tests.support.server import CURVECAST, Server, environment, free_port, until

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())
SECRETS = {"POSTGRES_PASSWORD": "a password of the test's", "CURVECAST_API_KEY": "key-of-the-test"}
PATIENCE = 300  # Seconds. Training yields to everything else on a loaded machine.


def family(process):
    """A process and all its descendants."""
    head = psutil.Process(process.pid)
    return [head, *head.children(recursive=True)]


def alive(processes):
    found = []
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            found += [each] * (each.is_running() and each.status() != psutil.STATUS_ZOMBIE)
    return found


def dask_workers(process):
    found = []
    for each in family(process):
        with suppress(psutil.NoSuchProcess):
            found += [each] * ("--multiprocessing-fork" in each.cmdline())
    return found


def kill_alone(process):
    """SIGKILL for this process only. Its descendants must follow by themselves."""
    members = family(process)
    members[0].kill()
    if isinstance(process, subprocess.Popen):
        process.wait()
    until(lambda: not alive(members), PATIENCE)


def kill_a_worker(chance, *parents):
    """Usually a training process, since those hold the work. They run at a lower priority."""
    with suppress(psutil.NoSuchProcess):
        found = until(lambda: [w for each in parents for w in dask_workers(each)], PATIENCE)
        weights = [4 if each.nice() > psutil.Process().nice() else 1 for each in found]
        chance.choices(found, weights)[0].kill()


class Single:
    """`curvecast serve` by itself: SQLite and a cluster of its own."""

    VICTIMS = ("api", "scheduler", "worker", "worker", "worker")

    def __init__(self, folder, **settings):
        self.api = Server(folder, **settings)
        self.database_url = f"sqlite:///{folder / 'curvecast.db'}"

    def __enter__(self):
        self.api.start()
        return self

    def __exit__(self, *_):
        self.api.stop()

    def kill(self, victim, chance):
        server = self.api.process
        if victim == "api":
            kill_alone(server)
            self.api.start()
        elif victim == "scheduler":
            with suppress(psutil.NoSuchProcess):
                kill_alone(until(lambda: alive(psutil.Process(server.pid).children()))[0])
        else:
            kill_a_worker(chance, server)


class Compose:
    """docker-compose.yml's own commands and settings. Only hosts, ports and mounts are changed."""

    VICTIMS = ("api", "scheduler", "postgres", "worker", "worker", "worker host")
    CONTAINERS = ("scheduler", "worker", "quantum", "api-1", "api-2")

    def __init__(self, folder, postgres, **settings):
        self.folder, self.postgres, self.settings = folder, postgres, settings
        self.database_url, self.scheduler_port = postgres.new_database(), free_port()
        self.replicas = [Replica(self, name) for name in ("api-1", "api-2")]
        self.running = {}

    def __enter__(self):
        try:
            assert self.run("certs").returncode == 0
            self.up()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in reversed([*self.running]):
            self.stop(name)

    @property
    def api(self):
        return next(each for each in self.replicas if each.process.poll() is None)

    def leader(self):
        def coordinates(replica):
            return replica.http.get("/ready").json().get("coordinating")

        return until(lambda: next(filter(coordinates, self.replicas), None), PATIENCE)

    def up(self):
        """Start each service that is not running, and stop any extra container."""
        for name in self.running.keys() - set(self.CONTAINERS):
            self.stop(name)
        for name in self.CONTAINERS:
            if name not in self.running or self.running[name].poll() is not None:
                self.start(name)
        for replica in self.replicas:
            replica.wait()

    def start(self, name):
        """`worker-2` is a second container of the service `worker`."""
        launch = self._launch(name, None)
        with (launch["cwd"] / "server.log").open("a") as log:
            apart = {"stdout": log, "stderr": log, "start_new_session": True}  # As a container is.
            self.running[name] = subprocess.Popen(**launch, **apart)
        return self.running[name]

    def run(self, name, command=None):
        launch = self._launch(name, command)
        return subprocess.run(**launch, capture_output=True, text=True, timeout=PATIENCE)

    def check_health(self, name):
        return self.run(name, _service(name)["healthcheck"]["test"][1:])

    def stop(self, name):
        process = self.running.pop(name)
        process.terminate()
        return process.wait(PATIENCE)

    def log(self, name):
        return (self.folder / name / "server.log").read_text()

    def kill(self, victim, chance):
        """What is killed is then started again, as `restart: unless-stopped` has it."""
        if victim == "worker":
            return kill_a_worker(chance, self.running["worker"], self.running["quantum"])
        if victim == "postgres":
            self.postgres.stop()
            return self.postgres.start()
        if victim == "api":
            leader = self.leader()
            kill_alone(leader.process)
            self.start(leader.name)
            return leader.wait()
        name = chance.choice(["worker", "quantum"]) if victim == "worker host" else victim
        kill_alone(self.running[name])
        return self.start(name)

    def _launch(self, name, command):
        service = _service(name)
        api_port = next((each.port for each in self.replicas if each.name == name), 0)
        local = {
            "0.0.0.0": "127.0.0.1",
            "tls://scheduler:8786": f"tls://127.0.0.1:{self.scheduler_port}",
            "postgresql://curvecast@postgres:5432/curvecast": self.database_url,
            "8786": self.scheduler_port,
            "8000": api_port,
        }
        for volume, target, *_ in (each.split(":") for each in service["volumes"]):
            local[target] = self.folder / "volumes" / volume

        def translated(text):
            text = re.sub(r"\$\{(\w+):(?:-(.*?)|\?.*?)\}", _interpolated, text)
            return re.sub("|".join(map(re.escape, local)), lambda old: str(local[old[0]]), text)

        program, *arguments = command or shlex.split(service["command"])
        start = {"curvecast": CURVECAST, "python": [sys.executable]}[program]
        listed = service.get("environment", {})  # One with no value is inherited.
        given = {key: translated(text) for key, text in listed.items() if text is not None}
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return {
            "args": [*start, *map(translated, arguments)],
            # An empty variable is passed on, as by Docker, unless the test sets it.
            "env": given | environment(**self.settings) | {k: v for k, v in given.items() if v},
            "cwd": self.folder / name,
        }


class Replica(Server):
    """The calls of a `Server`, on a process that `Compose` runs."""

    def __init__(self, layout, name):
        self.layout, self.name = layout, name
        super().__init__(layout.folder / name, api_key=SECRETS["CURVECAST_API_KEY"])

    def wait(self):
        self.process = self.layout.running[self.name]
        until(self._healthy, PATIENCE)


def _service(name):
    return COMPOSE["services"][name.partition("-")[0]]


def _interpolated(match):
    name, default = match.groups()
    return SECRETS[name] if default is None else default


def start_training(server, folder, **request):
    """Start a benchmark of a plug-in. Gives its id, and the process in `folder` that took it."""
    (folder / TRAINER).unlink(missing_ok=True)
    benchmark = server.post("/benchmarks", request)["id"]
    until((folder / TRAINER).exists, PATIENCE)
    return benchmark, psutil.Process(int((folder / TRAINER).read_text()))

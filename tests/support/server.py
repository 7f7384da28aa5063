"""A real `curvecast serve` process, and the few calls that most tests make to it."""

import os
import socket
import subprocess
import sys
import time
from functools import cache

import httpx

from app.sources.files import observations_csv
from app.sources.simulator import simulate_pool
from app.times import DAY, HOUR

CURVECAST = [sys.executable, "-m", "app"]
NEW_YEAR_2025 = 20_089 * DAY
ENDED = ("succeeded", "partial", "failed", "cancelled")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def closed_port():
    """One that refuses connections, and that no other process can take while this one runs."""
    return _held_connection()[0].getsockname()[1]


@cache
def _held_connection():
    # Only binding would hold the port too, but macOS then lets a connection time out.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        near = socket.create_connection(listener.getsockname(), source_address=("127.0.0.1", 0))
        return near, listener.accept()[0]


def until(condition, seconds=90):
    """The first true result of `condition()`."""
    deadline, pause = time.monotonic() + seconds, 0.05
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(pause := min(1.1 * pause, 0.5))  # Asking often would slow what is awaited.
    return result


def pool(seed=0, days=90, step=6 * HOUR, end=NEW_YEAR_2025):
    return simulate_pool(seed, end, days, step)


def environment(**settings):
    """Ours alone, with every outside service pointed at a closed port on loopback."""
    nowhere = f"http://127.0.0.1:{closed_port()}"
    sources = dict.fromkeys(("curve_url", "curve_api_url", "llama_url", "binance_url"), nowhere)
    chosen = {**sources, "source_pause_seconds": 0, "workers": 1, **settings}
    inherited = {name: value for name, value in os.environ.items() if "CURVECAST" not in name}
    return inherited | {f"CURVECAST_{name.upper()}": str(value) for name, value in chosen.items()}


class Server:
    """Keyword arguments are settings. Its SQLite file, artifacts and log are in `folder`."""

    def __init__(self, folder, *arguments, **settings):
        self.folder, self.arguments, self.settings = folder, arguments, settings
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        key = {"X-API-Key": settings["api_key"]} if "api_key" in settings else {}
        self.http = httpx.Client(base_url=self.url, headers=key, timeout=90, trust_env=False)
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def start(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                [*CURVECAST, "serve", "--port", str(self.port), *self.arguments],
                cwd=self.folder,
                env=environment(**self.settings),
                stdout=log,
                stderr=log,
            )
        until(self._healthy)
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def get(self, path, **query):
        """The JSON of a reply that must succeed."""
        return _succeeded(self.http.get(path, params=query or None))

    def post(self, path, body=None):
        return _succeeded(self.http.post(path, json=body))

    def send(self, name, data, kind="pool", **query):
        """Upload bytes or a frame of observations, and give the reply whatever it is."""
        content = data if isinstance(data, bytes | str) else observations_csv(data, kind)
        return self.http.post(f"/{kind}s/{name}/observations", content=content, params=query)

    def upload(self, name, data, kind="pool", **query):
        return _succeeded(self.send(name, data, kind, **query))

    def benchmark(self, **request):
        """Start one and wait for it to end."""
        return self.ended(self.post("/benchmarks", request)["id"])

    def ended(self, benchmark_id, seconds=180):
        until(lambda: self.get(f"/benchmarks/{benchmark_id}")["status"] in ENDED, seconds)
        return self.get(f"/benchmarks/{benchmark_id}")

    def _healthy(self):
        assert self.process.poll() is None, self.log
        try:
            return self.http.get("/health").is_success
        except httpx.TransportError:
            return False


def _succeeded(reply):
    assert reply.is_success, f"{reply.status_code} {reply.text}"
    return reply.json()

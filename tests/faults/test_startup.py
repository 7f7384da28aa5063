"""Whatever stops a server from starting is said in one line, with no secret in it."""

import socket
import subprocess

import pytest

from app.compute.cluster import certificates
from app.errors import Problem
from app.services.operations import background
from app.settings import from_environment
from tests.support.server import CURVECAST, closed_port, environment

SECRET = "hunter2"
CLOSED = f"127.0.0.1:{closed_port()}"


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [*CURVECAST, "serve", "--port", str(port)]
        ended = subprocess.run(
            command, cwd=tmp_path, env=environment(), capture_output=True, text=True, timeout=300
        )
    (line,) = ended.stderr.splitlines()
    assert (ended.returncode, ended.stdout) == (1, "")
    assert f"port {port}: Address already in use. Choose another" in line
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"database_url": f"postgresql://me:{SECRET}@{CLOSED}/mine"}, "Connection refused"),
        ({"database_url": f"postgresql://me@{CLOSED}/mine?password={SECRET}"}, "mine on 127.0.0.1"),
        ({"database_url": f"postgresql://me:x@{SECRET}@{CLOSED}/mine"}, "percent-encoded"),
        ({"database_url": f"postgresql://me:{SECRET}"}, "must be sqlite:///FILE or"),
        ({"database_url": f"mysql://me:{SECRET}@{CLOSED}/mine"}, "must be sqlite:///FILE or"),
        ({"database_url": SECRET}, "must be sqlite:///FILE or"),
        ({"database_url": "sqlite://"}, "must be sqlite:///FILE or"),
        ({"database_url": "sqlite:///no/such/folder.db"}, "no/such/folder.db: unable to open"),
        ({"database_url": "sqlite:///damaged/cluster.key"}, "not a database"),
        ({"models_store": "damaged/cluster.key"}, "Set CURVECAST_MODELS_STORE to a folder"),
        ({"device": "gpu"}, "CURVECAST_DEVICE: Input should be 'auto', 'cpu' or 'cuda'"),
        ({"workers": 0}, "CURVECAST_WORKERS"),
        ({"worker_memory": "plenty"}, "CURVECAST_WORKER_MEMORY"),
        ({"worker_memory": "4"}, "CURVECAST_WORKER_MEMORY"),
        ({"scheduler_address": f"tcp://{CLOSED}"}, "tls://"),
        ({"scheduler_address": f"tls://{CLOSED}"}, "Run `curvecast certs DIR`"),
        ({"scheduler_address": f"tls://{CLOSED}", "tls_dir": "damaged"}, "Copy it there again"),
    ],
)
def test_a_bad_setting(settings, said, tmp_path, monkeypatch):
    certificates.write(tmp_path / "damaged")
    (tmp_path / "damaged/cluster.key").write_text(SECRET * 100)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", environment(**settings))
    with pytest.raises(Problem) as raised:
        background.prepare(from_environment())
    (line,) = str(raised.value).splitlines()
    assert said in line
    assert SECRET not in line


def test_making_certificates_again_keeps_those_in_use(tmp_path):
    assert certificates.write(tmp_path)
    first = certificates.read(tmp_path)
    assert not certificates.write(tmp_path)
    assert certificates.read(tmp_path) == first
    assert (tmp_path / "cluster.key").stat().st_mode & 0o077 == 0

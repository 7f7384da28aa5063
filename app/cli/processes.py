"""The commands that run the service's own processes."""

import os
import socket
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.errors import Conflict, Invalid, Unavailable
from app.forecasting.models.registry import Role

if TYPE_CHECKING:
    from app.settings import Settings

commands = typer.Typer()
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]

DEMO = """\
The demo's pools are simulated. Their benchmarks take a few seconds; then try:
  curl '{url}/forecasts?target=total_yield&horizon_hours=720&format=csv'
  curl -X POST {url}/benchmarks
  curl {url}/leaderboard
  curl '{url}/pools/demo-usd/forecast?model=xgboost'"""


@commands.command()
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    demo: Annotated[
        bool, typer.Option("--demo", help="Seed and benchmark simulated pools.")
    ] = False,
) -> None:
    """Migrate the database, and serve the API and the dashboard."""
    import uvicorn

    from app.api.auth import is_loopback
    from app.main import create_app
    from app.services.operations import background

    settings = _settings()
    if not (is_loopback(host) or settings.api_key):
        raise Invalid(f"Anyone could reach {host}. Set CURVECAST_API_KEY, or listen on 127.0.0.1.")
    listener = _listen(host, port)
    background.prepare(settings)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    print(f"Curvecast: dashboard at {url}/ and API docs at {url}/docs", flush=True)
    if demo:
        print(DEMO.format(url=url), flush=True)
    config = uvicorn.Config(
        create_app(settings, demo=demo),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=10,
    )
    server = uvicorn.Server(config)
    server.run([listener])
    raise typer.Exit(0 if server.started else 1)


@commands.command()
def scheduler(host: Host = "127.0.0.1", port: Port = 8786) -> None:
    """Run a Dask scheduler for servers and workers to join."""
    from app.compute.cluster import entry_points

    _listen(host, port).close()  # Dask would say the same in a page of traceback.
    entry_points.run_scheduler(_settings(), host, port)


@commands.command()
def worker(
    role: Role = "classical",
    host: Annotated[
        str | None, typer.Option(help="By default, the one facing the scheduler.")
    ] = None,
) -> None:
    """Run workers for the scheduler at CURVECAST_SCHEDULER_ADDRESS."""
    from app.compute.cluster import entry_points

    entry_points.run_workers(_settings(), role, host)


@commands.command()
def ping(
    role: Annotated[
        Role | None, typer.Option(help="Fail unless such a worker has joined from this machine.")
    ] = None,
) -> None:
    """List the workers of the scheduler at CURVECAST_SCHEDULER_ADDRESS, as a health check."""
    from app.compute.cluster import entry_points

    workers = entry_points.list_workers(settings := _settings())
    print(f"The scheduler at {settings.scheduler_address} has {len(workers)} worker processes.")
    for each in workers:
        print(each.address, each.label, each.version)
    if role and not any(each.role == role and each.is_on_this_host for each in workers):
        raise Unavailable(f"No {role} worker has joined from this machine. See its log.")


@commands.command()
def certs(folder: Path) -> None:
    """Make the certificate with which a shared cluster's processes trust each other."""
    from app.compute.cluster import certificates

    try:
        made = certificates.write(folder)
    except OSError as error:
        raise Invalid(f"Cannot write to {folder}: {error.strerror}. Choose another.") from None
    print("Made a certificate." if made else "Kept the certificate that was there.")
    print(f"Set CURVECAST_TLS_DIR={folder} for the API, the scheduler and every worker.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        message = f"Cannot listen on {host} port {port}: {cause}. Choose another --host or --port."
        raise Conflict(message) from None


def _settings() -> "Settings":
    from app import logs
    from app.settings import from_environment

    settings = from_environment()
    logs.configure(settings.log_level)
    return settings

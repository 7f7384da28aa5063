"""The commands that run the service's own processes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.errors import Invalid

if TYPE_CHECKING:
    from app.settings import Settings

commands = typer.Typer()
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]

DEMO = """\
The demo's pools are simulated. Their benchmark takes a few seconds; then try:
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

    from app.api.access import is_loopback
    from app.main import create_app

    settings = _settings()
    if not (is_loopback(host) or settings.api_key):
        raise Invalid(f"Anyone could reach {host}. Set CURVECAST_API_KEY, or listen on 127.0.0.1.")
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    print(f"Curvecast: dashboard at {url}/ and API docs at {url}/docs", flush=True)
    if demo:
        print(DEMO.format(url=url), flush=True)
    uvicorn.run(
        create_app(settings, demo=demo),
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=10,
    )


@commands.command()
def scheduler(host: Host = "127.0.0.1", port: Port = 8786) -> None:
    """Run a Dask scheduler for servers and workers to join."""
    from app.compute import certificates, nodes

    nodes.run_scheduler(certificates.read(_settings().tls_dir).security(), host, port)


@commands.command()
def worker(
    role: Literal["classical", "quantum"] = "classical",
    host: Annotated[
        str | None, typer.Option(help="By default, the one facing the scheduler.")
    ] = None,
) -> None:
    """Run workers for the scheduler at CURVECAST_SCHEDULER_ADDRESS."""
    from app.compute import certificates, nodes

    settings = _settings()
    if not settings.scheduler_address:
        raise Invalid("Set CURVECAST_SCHEDULER_ADDRESS, as in tls://127.0.0.1:8786.")
    security = certificates.read(settings.tls_dir).security()
    nodes.run_workers(settings, security, settings.scheduler_address, role, host)


@commands.command()
def certs(folder: Path) -> None:
    """Make the certificate with which a shared cluster's processes trust each other."""
    from app.compute import certificates

    certificates.write(folder)
    print(f"Set CURVECAST_TLS_DIR={folder} for the API, the scheduler and every worker.")


def _settings() -> "Settings":
    from app import logs
    from app.settings import from_environment

    settings = from_environment()
    logs.configure(settings.log_level)
    return settings

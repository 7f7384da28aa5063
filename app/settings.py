"""Everything that an operator can set, each as a CURVECAST_ environment variable."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, ByteSize, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.errors import Invalid


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CURVECAST_", env_ignore_empty=True, hide_input_in_errors=True
    )

    database_url: SecretStr = SecretStr("sqlite:///curvecast.db")
    models_store: Path = Path("models_store")
    api_key: SecretStr | None = None
    read_only_key: SecretStr | None = None

    scheduler_address: str | None = Field(default=None, pattern=r"^tls://[^/@]+:\d+$")
    """A Dask scheduler to join. Without one, the server starts a cluster of its own."""
    tls_dir: Path | None = None
    """The folder that `curvecast certs` wrote."""
    workers: int | None = Field(default=None, ge=1)
    """Classical training processes; by default one per core, up to eight."""
    worker_memory: ByteSize = Field(default=ByteSize(4 << 30), ge=256 << 20)
    """For each worker process, as in 4GiB."""
    device: Annotated[Literal["auto", "cpu", "cuda"], BeforeValidator(str.lower)] = "auto"
    """Where a worker runs the networks. `auto` takes a GPU if torch can use it."""
    task_timeout_seconds: float = Field(default=3600, gt=0)
    quantum_wait_seconds: float = Field(default=30, ge=0)
    """How long the quantum worker may be away before its tasks fail."""

    rpc_url: SecretStr | None = None
    curve_url: str = "https://prices.curve.finance"
    curve_api_url: str = "https://api.curve.finance"
    llama_url: str = "https://yields.llama.fi"
    """DefiLlama, for past rewards. `off` does without it."""
    binance_url: str = "https://data-api.binance.vision"
    source_pause_seconds: float = Field(default=0.4, ge=0)
    source_cache_seconds: float = Field(default=300, ge=0)
    """How long syncs share one download of a list of pools."""

    alert_urls: SecretStr | None = None
    """Where alerts go: apprise URLs or plain webhooks, with spaces between them."""

    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)
    ] = "info"


def from_environment() -> Settings:
    try:
        return Settings()
    except ValidationError as failure:
        error = failure.errors()[0]
        is_address = error["type"] == "string_pattern_mismatch"  # No other setting has a pattern.
        advice = "Write it as tls://host:port" if is_address else error["msg"]
        raise Invalid(f"CURVECAST_{str(error['loc'][0]).upper()}: {advice}.") from None

"""Who may make a request."""

from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import SecretStr
from starlette.types import Scope

from app.errors import Forbidden, Unauthorized
from app.remedies import Remedy
from app.settings import Settings

# These hold no data: the pages ask for the key themselves.
OPEN_PATHS = {"/", "/health", "/ready", "/docs", "/openapi.json", "/favicon.ico"}
OPEN_FOLDER = "/static/"
READING = {"GET", "HEAD"}
Headers = dict[bytes, bytes]


def is_loopback(host: str | None) -> bool:
    try:
        return host in ("localhost", "127.0.0.1") or ip_address(host or "").is_loopback
    except ValueError:
        return False


def check(settings: Settings, scope: Scope, headers: Headers) -> None:
    path, reads = scope["path"], scope["method"] in READING
    is_open = reads and (path in OPEN_PATHS or path.startswith(OPEN_FOLDER))
    if not (settings.api_key or settings.read_only_key):
        _check_local(scope, headers, is_open)
    elif not is_open:
        _check_key(settings, headers, reads)


def is_read_only(settings: Settings, headers: Headers) -> bool:
    key = _given_key(headers)
    return _matches(key, settings.read_only_key) and not _matches(key, settings.api_key)


def _check_key(settings: Settings, headers: Headers, reads: bool) -> None:
    if _matches(given := _given_key(headers), settings.api_key):
        return
    if not _matches(given, settings.read_only_key):
        raise Unauthorized("This server needs its API key.")
    if not reads:
        cause = "That key is read-only. Changes need the server's full key."
        raise Forbidden(cause, Remedy(action="use_key"))


def _given_key(headers: Headers) -> bytes:
    return headers.get(b"x-api-key") or headers.get(b"authorization", b"").partition(b" ")[2]


def _matches(given: bytes, key: SecretStr | None) -> bool:
    return key is not None and compare_digest(given, key.get_secret_value().encode())


def _check_local(scope: Scope, headers: Headers, is_open: bool) -> None:
    """With no key, only this machine's own programs and our own pages may call."""
    host, origin = (headers.get(name, b"").decode("latin-1") for name in (b"host", b"origin"))
    caller = scope["client"][0] if scope.get("client") else "localhost"
    if not (is_loopback(caller) and is_loopback(_host_name(host))):
        raise Forbidden(
            "With no API key, the Host must be localhost. Set CURVECAST_API_KEY to serve others."
        )
    from_elsewhere = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
    if origin not in ("", f"http://{host}") or (from_elsewhere and not is_open):
        raise Forbidden("With no API key, a page of another Origin cannot use this server.")


def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None

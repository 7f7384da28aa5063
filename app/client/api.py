"""The API's calls. Replies stay plain JSON, so that talking to a server imports next to nothing."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx

from app.errors import Invalid, Problem, Unavailable
from app.forecasting.targets import Kind

Json = dict[str, Any]
Watcher = Callable[[Json], object]

UNDER_WAY = ("queued", "running")
POLL_SECONDS = 0.2
ATTEMPTS = 5
TIMEOUT = httpx.Timeout(300, connect=10)  # A large file is read and stored before the reply.
TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")
PACKED_SUFFIXES = (".gz", ".zip")
MEDIA_TYPES = {"json": "application/json", "csv": "text/csv", "html": "text/html"}
PROBLEMS = {each.status: each for each in Problem.__subclasses__()}


class NoResults(Problem):
    """A benchmark ended, and no model had finished on any series."""


class Client:
    """A refusal is raised as the `Problem` that the service raised."""

    def __init__(self, http: httpx.Client) -> None:
        self._http = http

    def get(self, path: str, **query: Any) -> Json:
        return self._read(path, query).json()

    def csv(self, path: str, **query: Any) -> bytes:
        return self._read(path, query | {"format": "csv"}).content

    def html(self, path: str, **query: Any) -> bytes:
        return self._read(path, query | {"format": "html"}).content

    def post(self, path: str, **body: Any) -> Json:
        return self._send("POST", path, json=_given(body)).json()

    def put(self, path: str, **body: Any) -> Json:
        return self._send("PUT", path, json=_given(body)).json()

    def delete(self, path: str, **query: Any) -> Json:
        return self._send("DELETE", path, params=_given(query)).json()

    def upload(self, kind: Kind, data: bytes, **options: Any) -> Json:
        """A long table of series, or the one series to be stored under the option `name`."""
        return self.send_table(f"/{kind}s/observations", data, **options)

    def send_table(self, path: str, data: bytes, **options: Any) -> Json:
        return self._send("POST", path, content=data, params=_given(options)).json()

    def upload_file(self, kind: Kind, file: Path, name: str | None = None, **options: Any) -> Json:
        try:
            return self.upload(kind, file.read_bytes(), name=name or _stem(file), **options)
        except Problem as problem:
            raise problem.about(file) from None

    def benchmark(self, watch: Watcher, **request: Any) -> Json:
        """Run one to its end, and raise if it has no results. Ctrl-C cancels it."""
        path = f"/benchmarks/{self.post('/benchmarks', **request)['id']}"
        with self.cancelling([path]):
            ended = self.follow(path, watch)
        if ended["status"] == "cancelled":
            raise Problem(f"Benchmark {ended['id']} was cancelled.")
        if ended["status"] == "failed":
            reasons = [*dict.fromkeys(each["reason"] for each in ended["failures"])]
            raise NoResults(" ".join([ended["error"], *reasons[:5]]))
        return ended

    @contextmanager
    def cancelling(self, paths: Iterable[str]) -> Iterator[None]:
        """Ctrl-C within it cancels these benchmarks or syncs."""
        try:
            yield
        except KeyboardInterrupt:
            for path in paths:
                with suppress(Problem):  # It may have just ended.
                    self.post(f"{path}/cancel")
            raise

    def follow(self, path: str, watch: Watcher) -> Json:
        """Show `watch` each state of a benchmark or a sync, and return the last."""
        while True:
            watch(state := self.get(path))
            if state["status"] not in UNDER_WAY:
                return state
            time.sleep(POLL_SECONDS)

    def _read(self, path: str, query: Json) -> httpx.Response:
        """Waits out a model that is being refitted, or a database that is restarting."""
        for _ in range(ATTEMPTS - 1):
            reply = self._request("GET", path, params=_given(query))
            if reply.status_code != Unavailable.status:
                return _checked(reply)
            time.sleep(2)
        return self._send("GET", path, params=_given(query))

    def _send(self, method: str, path: str, **parts: Any) -> httpx.Response:
        return _checked(self._request(method, path, **parts))

    def _request(self, method: str, path: str, **parts: Any) -> httpx.Response:
        try:
            return self._http.request(method, path, **parts)
        except httpx.HTTPError as error:
            raise Unavailable(
                f"No answer from {_site(self._http.base_url)} ({error}). "
                "Check the address, and that the server is running."
            ) from None


@contextmanager
def remote(url: str, key: str | None) -> Iterator[Client]:
    if key and not (key.isascii() and key.isprintable() and key == key.strip()):
        raise Invalid("CURVECAST_API_KEY must be printable ASCII, with no space around it.")
    with httpx.Client(
        base_url=_address(url), headers={"X-API-Key": key} if key else None, timeout=TIMEOUT
    ) as http:
        yield Client(http)


def _stem(file: Path) -> str:
    """`steth` for steth.csv, steth.zip and steth.csv.gz."""
    inner = Path(file.stem)
    packed = file.suffix.lower() in PACKED_SUFFIXES and inner.suffix.lower() in TABLE_SUFFIXES
    return inner.stem if packed else file.stem


def _address(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (address := httpx.URL(url)).scheme in ("http", "https") and address.host:
            return address
    raise Invalid("The server's URL is not valid. Write it as in http://127.0.0.1:8000.")


def _checked(reply: httpx.Response) -> httpx.Response:
    media_type = reply.headers.get("content-type", "").partition(";")[0]
    if reply.is_success and media_type == MEDIA_TYPES[reply.url.params.get("format", "json")]:
        return reply
    if media_type == "application/problem+json":
        details = reply.json()
        cause = details.get("cause", details["detail"])  # Release 0.1.0 sends only the detail.
        raise PROBLEMS.get(reply.status_code, Problem)(cause, details.get("remedy"))
    raise Problem(
        f"{_site(reply.url)} sent HTTP {reply.status_code}, in a reply that is not Curvecast's. "
        "Check the address."
    )


def _site(url: httpx.URL) -> str:
    """Without any password."""
    return f"{url.scheme}://{url.netloc.decode()}"


def _given(values: Json) -> Json:
    return {name: value for name, value in values.items() if value is not None}

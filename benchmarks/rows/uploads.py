"""A very large upload into each database, while another caller keeps reading."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from app.sources.files import observations_csv
from app.times import DAY, SECOND
from benchmarks import samples
from benchmarks.harness import GB, Line, Run, measured, megabytes, seconds_of, typical
from benchmarks.serving import pid, serving, upload_all
from tests.support.postgres import Postgres
from tests.support.server import Server

MINUTE = 60 * SECOND


def upload(run: Run) -> Iterator[Line]:
    rows = run.size(1_000_000, 10_000)
    frame = samples.pools("large", 1, rows * MINUTE // DAY + 1, MINUTE)["large-0"]
    file = observations_csv(frame[["time", "value", "volume"]][-rows:], "pool")
    with serving(run.scratch) as server:
        yield _timed(server, file, rows, "SQLite")
    with (
        Postgres() as postgres,
        serving(run.scratch, database_url=postgres.new_database()) as server,
    ):
        postmaster = int((postgres.folder / "data" / "postmaster.pid").read_text().split()[0])
        yield _timed(server, file, rows, "Postgres, whose memory is counted", postmaster)


def _timed(server: Server, file: bytes, rows: int, database: str, *others: int) -> Line:
    (small,) = upload_all(server, samples.pools("small", 1, 30))
    reads = []
    with ThreadPoolExecutor(1) as sender, measured(pid(server), *others) as usage:
        sent = sender.submit(server.upload, "large", file, simulated=True)
        while not sent.done():
            reads.append(seconds_of(partial(server.get, f"/pools/{small}")))
            time.sleep(0.05)
    if (added := sent.result()["added"]) != rows:
        raise RuntimeError(f"The server stored {added:,} of {rows:,} rows.")
    return Line(
        f"Uploading {rows:,} rows of time, price and volume ({megabytes(len(file))}) to {database}",
        f"{usage.time}; a read meanwhile {typical(reads)}",
        memory=f"{usage.memory}, of which {megabytes(usage.first_bytes)} when idle",
        target="under 15 s and 1 GB",
        met=usage.seconds < 15 and usage.peak_bytes < GB,
    )

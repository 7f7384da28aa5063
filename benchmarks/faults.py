"""Kill Curvecast's processes at seeded moments, and check that nothing is lost or changed.

    python -m benchmarks.faults [--kills 50] [--seed 0]

Half the kills hit one server on SQLite, and half the compose layout on Postgres. The seed fixes
the victims and the pauses; what each one interrupts also depends on the machine.
"""

import argparse
import random
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import httpx

from app.sources.files import observations_csv
from app.store.database import Database
from benchmarks.peers import Json
from tests.faults.layouts import PATIENCE, Compose, Single
from tests.support.postgres import Postgres
from tests.support.server import ENDED, pool, until

MODELS = ("auto", "knn", "qnn")
UPLOAD = pool(seed=99, days=30)
# The database itself notes each time that a task is marked done, whoever marks it.
AUDIT = {
    "sqlite": "CREATE TRIGGER audit AFTER UPDATE ON tasks WHEN new.status = 'done' "
    "BEGIN INSERT INTO recorded VALUES (new.id); END",
    "postgresql": "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS "
    "'BEGIN INSERT INTO recorded VALUES (new.id); RETURN new; END'; "
    "CREATE TRIGGER audit AFTER UPDATE ON tasks FOR EACH ROW WHEN (new.status = 'done') "
    "EXECUTE FUNCTION note()",
}


class Trial:
    """Keeps the same benchmark running again and again, with requests in flight at each kill."""

    def __init__(self, layout: Any, models: Iterable[str], pools: int, seed: int) -> None:
        self.layout, self.api, self.chance = layout, layout.api, random.Random(seed)
        self.request = {"pools": [f"trial-{each}" for each in range(pools)], "models": [*models]}
        self.uploads: dict[str, bool] = {}
        self.counts = Counter[str]()
        self.current = 0

    def run(self, victims: Iterable[str], say: Callable[[str], None] = print) -> Counter[str]:
        """Counts of what was done. Any loss or change is an AssertionError."""
        for seed, name in enumerate(self.request["pools"]):
            self.api.upload(name, pool(seed))
        self.undisturbed = self._numbers(self.api.post("/benchmarks", self.request)["id"])
        with closing(Database(self.layout.database_url)) as database, database.write() as sql:
            sql.connection().exec_driver_sql("CREATE TABLE recorded (task INTEGER)")
            sql.connection().exec_driver_sql(AUDIT[database.engine.name])
        for victim in victims:
            progress = self._await_moment()
            self._kill(victim)
            say(f"killed {victim} at {progress['done']} of {progress['total']} tasks")
        self._check_benchmark()
        self._check_uploads()
        self._check_ledger()
        return self.counts

    def _await_moment(self) -> Json:
        """Usually once work has resumed, but sometimes in the midst of the last recovery."""
        before = self._progress()
        if self.chance.random() < 0.75:
            until(lambda: self._progress() != before, PATIENCE)
        time.sleep(self.chance.uniform(0, 0.5))
        return self._progress()

    def _progress(self) -> Json:
        if self.current:
            found = self.api.get(f"/benchmarks/{self.current}")
            if found["status"] not in ENDED:
                return found["progress"]
            self._check_benchmark()
        started = self.api.post("/benchmarks", self.request)
        self.current = started["id"]
        return started["progress"]

    def _kill(self, victim: str) -> None:
        name, data = f"upload-{len(self.uploads)}", observations_csv(UPLOAD, "pool")
        forecast = f"/pools/{self.request['pools'][0]}/forecast?model=trailing_1d"
        with ThreadPoolExecutor() as threads:
            sent = threads.submit(_status, self.api.send, name, data)
            asked = threads.submit(_status, self.api.http.get, forecast)
            time.sleep(self.chance.uniform(0, 0.1))
            self.layout.kill(victim, random.Random(self.chance.random()))
        assert {sent.result(), asked.result()} <= {200, 503, None}, (sent.result(), asked.result())
        self.uploads[name] = sent.result() == 200
        self.counts[f"kills of {victim}"] += 1

    def _numbers(self, benchmark: int) -> dict[object, object]:
        ended = self.api.ended(benchmark, 3 * PATIENCE)
        assert ended["status"] == "succeeded", ended
        rows = self.api.get("/leaderboard", benchmark=benchmark)["rows"]
        numbers: dict[object, object] = {"rows": [_untimed(row) for row in rows]}
        for name in self.request["pools"]:
            for model in ended["models"]:
                path = f"/benchmarks/{benchmark}/predictions"
                numbers[name, model] = self.api.get(path, series=name, model=model)["items"]
            for model in self.request["models"]:
                numbers[name, model, "served"] = self._forecast(name, model, benchmark)
        return numbers

    def _forecast(self, name: str, model: str, benchmark: int) -> object:
        def answered() -> object:
            query = {"model": model, "benchmark": benchmark}
            reply = self.api.http.get(f"/pools/{name}/forecast", params=query)
            # A worker may still be starting, but no artifact may be missing.
            assert reply.is_success or "worker" in reply.text or "scheduler" in reply.text, (
                reply.text
            )
            return reply.is_success and [reply.json()[k] for k in ("forecast", "lower", "upper")]

        return until(answered, PATIENCE)

    def _check_benchmark(self) -> None:
        numbers = self._numbers(self.current)
        changed = [key for key in self.undisturbed if numbers[key] != self.undisturbed[key]]
        assert not changed, f"benchmark {self.current} differs in {changed}"
        self.counts["benchmarks with the same numbers"] += 1

    def _check_uploads(self) -> None:
        for name, accepted in self.uploads.items():
            reply = self.api.http.get(f"/pools/{name}/observations", params={"limit": 10_000})
            if accepted or reply.status_code != 404:
                stored = [each["value"] for each in reply.json().get("items", [])]
                assert stored == UPLOAD["value"].tolist(), f"{name} is not whole"
            self.counts["uploads accepted and kept" if accepted else "uploads cut, not torn"] += 1

    def _check_ledger(self) -> None:
        with closing(Database(self.layout.database_url)) as database, database.read() as sql:
            recorded = Counter(
                sql.connection().exec_driver_sql("SELECT task FROM recorded").scalars()
            )
            again = (
                sql.connection()
                .exec_driver_sql("SELECT id FROM tasks WHERE attempts > 1")
                .scalars()
                .all()
            )
        assert set(recorded.values()) == {1}, recorded.most_common(3)
        self.counts["tasks recorded once"] = len(recorded)
        self.counts["tasks that lost a worker"] = len(recorded.keys() & again)


def _status(call: Callable[..., httpx.Response], *arguments: object) -> int | None:
    with suppress(httpx.TransportError):
        return call(*arguments).status_code
    return None


def _untimed(row: Json) -> Json:
    return {key: value for key, value in row.items() if not key.endswith(("_seconds", "_ms"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="curvecast-faults-"))
    print(f"Logs are in {folder}", flush=True)

    def try_on(name: str, layout: Any, kills: int) -> None:
        victims = [*islice(cycle(layout.VICTIMS), kills)]
        random.Random(asked.seed).shuffle(victims)
        with layout:
            trial = Trial(layout, MODELS, pools=3, seed=asked.seed)
            counts = trial.run(victims, lambda line: print(f"{name}: {line}", flush=True))
        print(f"{name}: nothing lost, no number changed.", dict(sorted(counts.items())), flush=True)

    with Postgres() as postgres, ThreadPoolExecutor() as threads:
        # On a busy machine, a quantum worker can be away for longer than its tasks usually wait.
        compose = Compose(folder / "postgres", postgres, quantum_wait_seconds=PATIENCE)
        half = asked.kills // 2
        runs = [
            threads.submit(try_on, "SQLite", Single(folder / "sqlite"), asked.kills - half),
            threads.submit(try_on, "Postgres", compose, half),
        ]
        for run in as_completed(runs):
            if failure := run.exception():
                traceback.print_exception(failure)
    sys.exit(any(run.exception() for run in runs))


if __name__ == "__main__":
    main()

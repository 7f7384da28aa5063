"""Which changes of a watched pool make an alert, and which make none."""

from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from app.errors import Invalid, NotFound
from app.services.alerts.checks import check_watches
from app.services.operations.monitoring import metrics
from app.services.runtime import Runtime
from app.services.series.edit import delete_series
from app.sources.files import observations_csv
from app.store import series
from app.store.database import invalidate_caches
from app.times import DAY, HOUR, YEAR, iso, now
from tests.support.yields import yield_file

ROWS = 240
TIMES = now() - HOUR * np.arange(ROWS)[::-1] * 4  # Forty days, up to now.
CALM = pd.DataFrame({"time": TIMES, "value": 1.05 ** ((TIMES - TIMES[0]) / YEAR)})


def scaled(factor, start, end=None, frame=CALM):
    values = frame["value"].to_numpy().copy()
    values[start:end] *= factor
    return frame.assign(value=values)


class Watched:
    def __init__(self, client, runtime, name):
        self.client, self.runtime, self.name = client, runtime, name
        self.path, self._read = f"/pools/{name}/watch", 0

    def start(self, frame, **request):
        self.store(frame)
        self.client.put(self.path, **request)
        return self.alerts()

    def store(self, data, **options):
        data = data.encode() if isinstance(data, str) else observations_csv(data, "pool")
        self.client.upload("pool", data, name=self.name, **options)

    def after(self, data, **options):
        self.store(data, **options)
        return self.alerts()

    def alerts(self):
        """The new ones, after two checks. The last one's text is kept in `text`."""
        for _ in range(2):
            check_watches(self.runtime)
        items = self.client.get("/alerts", pool=self.name)["items"][::-1][self._read :]
        self._read += len(items)
        self.text = items[-1]["text"] if items else None
        return [f"{each['kind']} {each['phase']}" for each in items]

    def sync(self, status, error=None):
        with self.runtime.database.write() as session:
            record = series.find(session, "pool", self.name)
            series.queue_sync(record, {"source": "curve"}, "scheduled")
            record.sync.status, record.sync.error = status, error
            invalidate_caches(session)
        return self.alerts()


@pytest.fixture
def pool(client, chosen, request):
    runtime = Runtime(chosen)
    with closing(runtime.database):
        yield Watched(client, runtime, request.node.name)


def test_each_loss_is_told_once_with_its_numbers(pool):
    lost = scaled(0.9, -30)
    assert pool.start(lost[:-30]) == ["stale start"]
    assert pool.after(lost[:-25]) == ["loss start"]
    assert "fell 10.00%" in pool.text
    assert pool.after(lost[:-2]) == ["stale end"]
    assert pool.after(scaled(0.8, -1, frame=lost)) == ["loss start"]
    assert "fell 20.00%" in pool.text
    gauge = f'curvecast_flags{{kind="loss",pool="{pool.name}"}} 1.0'
    assert gauge in metrics(pool.runtime).decode()


def test_a_flagged_pool_is_told_once_and_a_revision_never(pool):
    assert pool.start(scaled(0.9, -100)) == ["loss start"]
    assert pool.client.put(pool.path)["flags"] == ["loss"]
    assert pool.after(scaled(0.8, -99), overwrite=True) == []


def test_a_flag_that_runs_out_is_told_to_have_ended(pool):
    jumped = scaled(1.01, -45)
    assert pool.start(jumped[:-4]) == ["jump start"]
    assert pool.after(jumped) == ["jump end"]
    assert "rose 1.00%" in pool.text


def test_a_loss_that_later_rows_undo_is_taken_back(pool):
    tick = scaled(0.5, -3, -2)
    assert pool.start(tick[:-3]) == []
    assert pool.after(tick[:-2]) == ["loss start"]
    assert pool.after(tick) == ["loss end"]
    assert "bad reading" in pool.text


def test_between_two_checks_an_event_is_told_and_a_bad_reading_is_not(pool):
    jumped = scaled(0.5, -10, -9, frame=scaled(1.01, -44))
    assert pool.start(jumped[:-44]) == ["stale start"]
    assert pool.after(jumped) == ["jump start", "jump end", "stale end"]


def test_old_history_tells_nothing(pool):
    old = scaled(0.9, -10).assign(time=TIMES - 100 * DAY)
    assert pool.start(old[:-20], min_apy_pct=50) == []
    assert pool.after(old) == []


def test_a_back_fill_or_a_replacement_tells_nothing_about_the_past(pool):
    lost = scaled(0.9, 100)
    assert pool.start(lost[120:-2]) == []
    assert pool.after(lost) == []
    assert pool.client.get(f"/pools/{pool.name}")["flags"] == ["loss"]
    assert pool.after(scaled(1.01, -60), replace=True) == []


def test_a_sync_is_judged_when_it_ends_and_an_outage_is_told_once(pool):
    assert pool.start(CALM[:-3]) == []
    assert pool.sync("running") == []
    assert pool.after(scaled(0.5, -3)[:-2]) == []
    assert pool.after(CALM[-2:]) == []
    assert pool.sync("failed", "Curve is down.") == ["sync_failed start"]
    pool.client.delete(f"/pools/{pool.name}/observations", start=iso(TIMES[-12]))
    assert pool.sync("failed", "Curve is still down.") == []
    assert pool.sync("succeeded") == ["sync_failed end", "stale start"]


def test_a_yield_near_the_level_does_not_flap(pool):
    def quoted(rewards):
        return yield_file(30, pd.Timestamp.now("UTC").date(), reward_apr_pct=rewards)

    assert pool.start(quoted(3.1), min_apy_pct=5) == []
    assert pool.after(quoted(2.8), overwrite=True) == ["low_yield start"]
    assert "total yield was 4.9" in pool.text and "your level of 5%" in pool.text
    for rewards in (3.1, 2.8):
        assert pool.after(quoted(rewards), overwrite=True) == []
    assert pool.after(quoted(3.6), overwrite=True) == ["low_yield end"]


def test_a_deleted_pool_is_told_and_a_simulated_one_is_marked(pool):
    pool.store(CALM, simulated=True)
    pool.client.put(pool.path)
    delete_series(pool.runtime, "pool", pool.name)
    assert pool.name not in [each["pool"] for each in pool.client.get("/watches")["items"]]
    assert pool.alerts() == ["deleted start"]
    assert pool.text == f"{pool.name} (simulated): deleted. It is no longer watched."


def test_an_unwatched_pool_tells_nothing_and_the_rule_keeps_a_watched_one(pool):
    pool.store(CALM[:-1])
    with pool.runtime.database.write() as session:
        series.find(session, "pool", pool.name).by_rule = "dropped"
    pool.client.put(pool.path)
    assert pool.name in [each["name"] for each in pool.client.get("/pools")["items"]]

    pool.client.delete(pool.path)
    assert pool.after(scaled(0.9, -1)) == []
    with pytest.raises(NotFound, match="is not watched"):
        pool.client.delete(pool.path)


@pytest.mark.parametrize("method, path", [("put", "/pools/any/watch"), ("post", "/alerts/test")])
def test_no_request_names_a_destination(client, hook, method, path):
    with pytest.raises(Invalid, match="url"):
        getattr(client, method)(path, url=hook.address)
    assert hook.requests == []

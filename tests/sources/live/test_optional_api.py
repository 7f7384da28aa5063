from concurrent.futures import ThreadPoolExecutor

import pytest

from app.errors import SourceFailed
from app.sources.live import Cancelled, pool_list
from app.sources.live.http.optional_api import OptionalApi
from tests.support.server import until
from tests.support.stand_ins.outside import endpoints


def download(where, chain="ethereum"):
    with pool_list.connect(where) as api:
        return pool_list.download(api, chain)


def test_syncs_share_one_download_for_each_chain_until_it_expires(curve):
    with ThreadPoolExecutor(4) as threads:
        replies = [*threads.map(download, [endpoints(curve, cache_seconds=300)] * 8)]
    assert len({each.time for each in replies}) == len(curve.requests) == 1
    for _ in range(2):
        download(endpoints(curve, cache_seconds=0), "base")
    assert len(curve.requests) == 3


@pytest.mark.parametrize(
    ("fault", "calls"),
    [("500", 2), ("drop", 2), ("error in 200", 1), ("html", 1), ("hang", 2)],
)
def test_a_failed_route_is_left_alone_and_others_are_not(curve, monkeypatch, fault, calls):
    where, curve.outage = endpoints(curve, cache_seconds=300), fault
    with monkeypatch.context() as patch:
        patch.setattr(OptionalApi, "timeout", (5, 0.05 if fault == "hang" else 5))
        for _ in range(3):
            with pytest.raises(SourceFailed):
                download(where)
    until(lambda: len(curve.requests) == calls, 5)
    curve.outage = None
    assert download(where, "base")


def test_retry_after_is_obeyed_and_not_waited_for(curve):
    curve.faults = [(429, {}, {"Retry-After": "100"})]
    for _ in range(2):
        with pytest.raises(SourceFailed, match="429"):
            download(endpoints(curve))
    assert len(curve.requests) == 1


def test_a_sync_that_waits_for_anothers_download_can_be_cancelled(curve):
    curve.faults, waiting = ["hang"], endpoints(curve)
    with ThreadPoolExecutor(1) as threads:
        first = threads.submit(download, endpoints(curve))
        until(lambda: curve.requests)
        waiting.cancelled.set()
        with pytest.raises(Cancelled):
            download(waiting)
        curve.released.set()
        assert first.result().body.data.entries

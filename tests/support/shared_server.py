"""A server that many test files use in turn, with stand-ins for its sources."""

from contextlib import contextmanager
from urllib.parse import quote

from tests.support.server import Server
from tests.support.stand_ins.llama import LlamaStandIn
from tests.support.stand_ins.outside import CurveStandIn, TickingBinance, source_urls


class SharedServer(Server):
    def __init__(self, folder, curve, binance, llama, **settings):
        # A list of pools that one test fetched must not serve the next.
        super().__init__(
            folder, **source_urls(curve, binance, llama), source_cache_seconds=0, **settings
        )
        self.curve, self.binance, self.llama = curve, binance, llama

    def __enter__(self):
        schedule = self.start().get("/schedule")
        self._schedule = {key: hours for key, hours in schedule.items() if key.endswith("_hours")}
        return self

    def reset(self):
        """Back to no data, the default schedule and sources that work. Ids stay spent."""
        self.http.delete("/follow").raise_for_status()
        self.http.put("/schedule", json=self._schedule).raise_for_status()
        for collection, key in (("benchmarks", "id"), ("pools", "name"), ("coins", "name")):
            while items := self.get(f"/{collection}")["items"]:
                for each in items:
                    path = f"/{collection}/{quote(str(each[key]), safe='')}"
                    self.http.delete(path).raise_for_status()
        for each in self.get("/syncs")["items"]:  # A failed first sync is in neither list.
            path = f"/{each['kind']}s/{quote(each['name'], safe='')}"
            self.http.delete(path).raise_for_status()
        self.curve.reset()
        self.binance.reset()
        self.llama.reset()


@contextmanager
def shared_server(folder, **settings):
    with (
        CurveStandIn() as curve,
        TickingBinance() as binance,
        LlamaStandIn(curve) as llama,
        SharedServer(folder, curve, binance, llama, **settings) as running,
    ):
        yield running

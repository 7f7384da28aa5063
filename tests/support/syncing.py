"""The whole service inside the test's process, with stand-ins for its sources."""

import pandas as pd

from app.settings import Settings
from app.sources.files import observations_csv
from app.times import iso, to_time


def settings(folder, curve, binance=None, database_url=None, llama=None, **more):
    return Settings(
        database_url=database_url or f"sqlite:///{folder / 'curvecast.db'}",
        models_store=folder / "models_store",
        curve_url=curve.url,
        curve_api_url=curve.url,
        llama_url=llama.url if llama else "off",
        binance_url=(binance or curve).url,
        source_pause_seconds=0,
        log_level="error",
        **more,
    )


def ended(client, name, kind="pool"):
    return client.follow(f"/{kind}s/{name}/sync", lambda _: None)


def synced(client, name, kind="pool", **body):
    client.post(f"/{kind}s/{name}/sync", **body)
    return ended(client, name, kind)


def rows(client, name, kind="pool"):
    """By time, as a stand-in's `served` gives them."""
    items = client.get(f"/{kind}s/{name}/observations", limit=10_000)["items"]
    found = {to_time(pd.Timestamp(each["timestamp"])): each["value"] for each in items}
    assert len(found) == len(items)
    return found


def upload(client, name, values, kind="pool", **options):
    frame = pd.DataFrame(sorted(values.items()), columns=["time", "value"])
    return client.upload(kind, observations_csv(frame, kind), name=name, **options)


def holds_exactly(server, path, served):
    items = server.get(f"{path}/observations", limit=10_000)["items"]
    return [(each["timestamp"], each["value"]) for each in items] == [
        (iso(at), value) for at, value in sorted(served.items())
    ]

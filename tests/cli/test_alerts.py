"""Alerts for someone with no server, who runs `curvecast sync` from cron."""

import os

import pytest

from tests.cli.running import commands_to
from tests.support.server import Server, closed_port
from tests.support.stand_ins.outside import CurveStandIn, source_urls
from tests.support.stand_ins.receivers import SECRET, WebhookStandIn


@pytest.fixture
def curve():
    with CurveStandIn(days=60) as stand_in:
        yield stand_in


@pytest.fixture
def hook():
    with WebhookStandIn() as stand_in:
        yield stand_in


@pytest.fixture
def run(tmp_path, curve, hook):
    never_started = Server(tmp_path, **source_urls(curve, curve), alert_urls=hook.address)
    with commands_to(never_started, tmp_path) as command:
        del os.environ["CURVECAST_URL"]
        yield command


def test_a_run_reaches_the_webhook_as_the_next_sync_ends(run, curve, hook, tmp_path):
    assert run("sync lusd").code == 0
    assert "lusd" in run("watch lusd").out
    assert hook.titles == []

    curve.pool("lusd").plant_run()
    assert run("sync lusd").code == 0
    assert hook.titles == ["lusd: imbalance started"]
    assert "from a usual" in hook.payloads[0]["message"]
    assert "Webhook 1: sent." in run("alerts").out
    assert len(hook.titles) == 1
    assert not any(SECRET.encode() in each.read_bytes() for each in tmp_path.glob("*.db*"))


def test_the_test_says_which_destinations_it_reached(run, hook):
    os.environ["CURVECAST_ALERT_URLS"] += f" http://127.0.0.1:{closed_port()}/{SECRET}"
    tested = run("alerts --test")
    assert tested.out.startswith("Webhook 1: sent.\nWebhook 2: failed. It could not be reached")
    assert (tested.code, hook.titles) == (1, ["Curvecast: test"])
    assert "did not reach Webhook 2" in tested.err

    os.environ["CURVECAST_ALERT_URLS"] = ""
    assert "No destination is set" in run("alerts --test").err

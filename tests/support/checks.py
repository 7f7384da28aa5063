"""Assertions that several test files make about replies and artifacts."""

import json
import re

import numpy as np
import pandas as pd

ROUTE_OR_PATTERN = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE) /|should match pattern")


def refusal(reply, status):
    """The message of a reply that must be problem details with this status."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    assert not ROUTE_OR_PATTERN.search(reply.json()["cause"])
    return reply.json()["detail"]


def predictions(server, benchmark, **query):
    found = server.get(f"/benchmarks/{benchmark['id']}/predictions", **query)
    return pd.DataFrame(found["items"])


def rows_by_model(server, benchmark, **query):
    board = server.get("/leaderboard", benchmark=benchmark["id"], **query)
    return {row["model"]: row for row in board["rows"]}


def growth(frame, column="forecast"):
    return np.log(frame[column] / frame["last"])


def artifacts(server, model=None):
    """Each artifact's folder, and when it was written."""
    manifests = (server.folder / "models_store").glob("[!.]*/manifest.json")
    return {
        each.parent: each.stat().st_mtime_ns
        for each in manifests
        if model in (None, json.loads(each.read_text())["model"])
    }

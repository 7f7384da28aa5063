"""Assertions that several test files make about replies."""

import numpy as np
import pandas as pd


def refusal(reply, status):
    """The message of a reply that must be problem details with this status."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    return reply.json()["detail"]


def predictions(server, benchmark, **query):
    found = server.get(f"/benchmarks/{benchmark['id']}/predictions", **query)
    return pd.DataFrame(found["items"])


def rows_by_model(server, benchmark, **query):
    board = server.get("/leaderboard", benchmark=benchmark["id"], **query)
    return {row["model"]: row for row in board["rows"]}


def growth(frame, column="forecast"):
    return np.log(frame[column] / frame["last"])

"""A bad request is told in words what is allowed, and its remedy names the field."""

import re

import pytest

from app.remedies import correct_option, drop_option, set_option
from tests.support.checks import refusal
from tests.support.server import pool


@pytest.mark.parametrize(
    ("body", "cause", "remedy"),
    [
        ({"horizon_hours": 0}, "Horizon hours should be greater", correct_option("horizon_hours")),
        ({"models": [3]}, "a model's name, or as a variant", correct_option("models")),
        ({"models": [{"model": "knn", "label": "a b"}]}, "60 letters", correct_option("models")),
        ({"models": [{"label": "a"}]}, "model is missing", correct_option("models")),
        ({"pools": ["a\n"]}, "printable characters", correct_option("pools")),
        ({"tune": 99}, "up to 50 trials", correct_option("tune")),
        ({"kind": "token"}, "not one of the choices", set_option("kind", "pool", "coin")),
        ({"test_size": 0.2}, "a field that is not known", drop_option("test_size")),
        ([], "The request is not valid", None),
    ],
)
def test_a_bad_field_gets_one_plain_sentence(server, body, cause, remedy):
    reply = server.http.post("/benchmarks", json=body)
    detail, problem = refusal(reply, 422), reply.json()
    assert cause in problem["cause"] and problem["cause"].count(".") == 1
    assert problem["remedy"] == remedy
    assert not remedy or remedy["option"] in detail


def test_the_detail_is_the_cause_and_then_the_remedy(server):
    server.upload("twice", rows := pool(days=3))
    rows.loc[2, "value"] += 1e-9
    problem = server.send("twice", rows).json()
    assert problem["remedy"] == {"action": "overwrite"}
    assert problem["detail"] == f"{problem['cause']} Add ?overwrite=true to replace what differs."


def test_a_pool_that_is_left_out_has_a_remedy_too(server):
    server.upload("nameless", pool(days=10))
    unranked = server.get("/forecasts", denomination="usd")["unranked"]
    (left_out,) = (each for each in unranked if each["name"] == "nameless")
    assert left_out["cause"] == "Its denomination is not known."
    assert left_out["remedy"]["action"] == "set_denomination"
    assert "PATCH /pools/" in left_out["reason"]


def test_every_schema_that_the_docs_refer_to_is_there(server):
    reply = server.http.get("/openapi.json")
    known = {f"#/components/schemas/{name}" for name in reply.json()["components"]["schemas"]}
    assert {*re.findall(r'"\$ref":"(.*?)"', reply.text)} <= known

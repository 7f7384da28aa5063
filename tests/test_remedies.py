"""Causes are free of any interface's terms, and each interface words every remedy in its own."""

import ast
import re
from typing import get_args

import pytest

from app.cli.terminal import IN_COMMANDS
from app.remedies import IN_PYTHON, Action, Remedy, run_benchmark, worded
from app.schemas.problems import IN_HTTP
from tests.support.doc_examples import ROOT

BEHIND_THE_API = ("api", "compute", "forecasting", "services", "sources")
# A route, a query, JSON, a pattern, or a snake_case name that is not quoted as a file's column is.
API_TERMS = re.compile(
    r"\b(GET|POST|PUT|PATCH|DELETE) /|\w=|\{\"|\^\[|(?<![\w'])[a-z]+(_[a-z]+)+(?![\w'])"
)
# Only curl's users can meet the first, and the second is a program.
ALLOWED = re.compile(r"`curl |^from app\.")
EVERY_PARAMETER = {
    "option": "date_order",
    "choices": ["dmy", "mdy"],
    "kind": "coin",
    "name": "btc",
    "column": "close",
    "denomination": "USD",
    "request": {"pools": ["steth"], "horizon_hours": 48},
    "subject": "watches",
    "models": ["auto"],
    "denominations": ["USD"],
}


def sentences(path):
    """The texts in a file that read as prose, other than documentation."""
    nodes = [*ast.walk(ast.parse(path.read_text()))]
    documentation = {each.value for each in nodes if isinstance(each, ast.Expr)}
    for each in nodes:
        text = each.value if isinstance(each, ast.Constant) else None
        if isinstance(text, str) and text.count(" ") > 1 and each not in documentation:
            yield text


def test_no_message_holds_the_terms_of_the_api():
    paths = [path for each in BEHIND_THE_API for path in (ROOT / "app" / each).rglob("*.py")]
    found = [
        (path.name, text)
        for path in paths
        for text in sentences(path)
        if API_TERMS.search(text) and not ALLOWED.search(text)
    ]
    assert paths and not found


@pytest.mark.parametrize("wordings", [IN_HTTP, IN_COMMANDS, IN_PYTHON])
def test_every_action_is_worded_and_only_http_names_routes(wordings):
    assert sorted(wordings) == sorted(get_args(Action))
    for action in wordings:
        text = worded("It failed.", Remedy(action=action, **EVERY_PARAMETER), wordings)
        assert text.startswith("It failed.") and text.endswith(".")
        assert wordings is IN_HTTP or not re.search(r"GET|POST|PATCH|\?\w+=|/coins", text)


def test_each_interface_spells_a_request_in_its_own_way():
    remedy = run_benchmark(pools=["a b"], horizon_hours=48, importance=True)
    http, command, python = (worded("", remedy, e) for e in (IN_HTTP, IN_COMMANDS, IN_PYTHON))
    assert 'POST /benchmarks {"pools": ["a b"], "horizon_hours": 48, "importance": true}' in http
    assert "curvecast benchmark --pools 'a b' --horizon-hours 48 --importance`" in command
    assert "curvecast.benchmark(data, horizon_hours=48, importance=True)" in python

"""Failures as HTTP callers get them: a plain cause, a remedy as data, and the two in words."""

import json
from typing import Any

from pydantic import Field

from app.errors import Problem
from app.remedies import Remedy, Wordings, setting, worded
from app.schemas.base import Schema

_LISTS = {
    "benchmarks": "GET /benchmarks lists them.",
    "watches": "See the watched pools at GET /watches.",
    "calls": "The calls and their parameters are listed at /docs.",
}
IN_HTTP: Wordings = {
    "add_series": (
        "Add a {kind} with POST /{kind}s/{{name}}/observations or POST /{kind}s/{{name}}/sync."
    ),
    "choose_backtest": lambda r: " ".join(
        f"Choose ?{option}= from {', '.join(names)}."
        for option, names in (("model", r["models"]), ("denomination", r["denominations"]))
        if names
    ),
    "correct_option": "Correct `{option}`.",
    "drop_option": "Leave out `{option}`.",
    "give_variant": (
        'Give it as in {{"model": "xgboost", "label": "deep", "settings": {{"trees": 200}}}}.'
    ),
    "look_up": lambda r: (
        f"GET /benchmarks/{r['benchmark']} shows its progress and failures."
        if "benchmark" in r
        else _LISTS[r["subject"]]
    ),
    "overwrite": "Add ?overwrite=true to replace what differs.",
    "replace": lambda r: (
        "If the stored history is wrong, add ?replace=true to swap it"
        + ("; if both are right, add ?overwrite=true." if r.get("or_overwrite") else ".")
    ),
    "retry": "",  # The cause says when.
    "run_benchmark": lambda r: f"Start one with POST /benchmarks {json.dumps(r['request'])}.",
    "set_denomination": ('Set it with PATCH /pools/{{name}} {{"denomination": "{denomination}"}}.'),
    "set_kind": "Send it as a {kind}, to /{kind}s/. If it is not a {kind}'s, set value_column.",
    "set_option": lambda r: setting(r, f"`{r['option']}`", lambda each: f"{r['option']}={each}"),
    "store_all": "Store them all with POST /{kind}s/observations.",
    "sync": lambda r: (
        'To swap the stored history for the source\'s, send {"replace": true}.'
        if r.get("replace")
        else f"Start with POST /{r['kind']}s/{{name}}/sync."
    ),
    "use_key": "Send it as `Authorization: Bearer KEY` or `X-API-Key: KEY`.",
}


class ProblemDetails(Schema):
    """RFC 9457."""

    type: str = "about:blank"
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(examples=["There is no benchmark 7. GET /benchmarks lists them."])
    """The cause, and then the remedy in words."""
    cause: str = Field(examples=["There is no benchmark 7."])
    remedy: Remedy | None


def explained(problem: Problem, text_field: str) -> dict[str, Any]:
    """A reply's `cause` and `remedy`, and the field that has both in words."""
    cause = problem.cause.encode(errors="backslashreplace").decode()  # It may quote a surrogate.
    text = worded(cause, problem.remedy, IN_HTTP)
    return {text_field: text, "cause": cause, "remedy": problem.remedy}

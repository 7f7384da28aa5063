"""The next step after a failure, as data. Each interface words it in a table of its own."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Required

from typing_extensions import TypedDict  # Pydantic takes the standard one only from Python 3.12.

Action = Literal[
    "add_series",
    "choose_backtest",
    "correct_option",
    "drop_option",
    "give_variant",
    "look_up",
    "overwrite",
    "replace",
    "retry",
    "run_benchmark",
    "set_denomination",
    "set_kind",
    "set_option",
    "store_all",
    "sync",
    "use_key",
]


class Remedy(TypedDict, total=False):
    """An action, with those of the parameters that it takes."""

    action: Required[Action]
    option: str
    choices: list[str]
    kind: Literal["pool", "coin"]
    name: str
    column: str
    denomination: str
    replace: bool
    or_overwrite: bool
    request: dict[str, Any]
    subject: Literal["benchmarks", "watches", "calls"]
    benchmark: int
    models: list[str]
    denominations: list[str]


Wordings = Mapping[Action, str | Callable[[Remedy], str]]
"""For each action, a function of the remedy, or a text with its parameters in braces."""

RETRY = Remedy(action="retry")


def set_option(option: str, *choices: str) -> Remedy:
    return Remedy(action="set_option", option=option, choices=[*choices])


def correct_option(option: str) -> Remedy:
    return Remedy(action="correct_option", option=option)


def drop_option(option: str) -> Remedy:
    return Remedy(action="drop_option", option=option)


def add_series(kind: Literal["pool", "coin"]) -> Remedy:
    return Remedy(action="add_series", kind=kind)


def run_benchmark(**request: Any) -> Remedy:
    return Remedy(action="run_benchmark", request=request)


def worded(cause: str, remedy: Remedy | None, wordings: Wordings) -> str:
    """The cause, and then the remedy. A newer server may name an action that has no wording."""
    if not remedy:
        return cause
    wording = wordings.get(remedy["action"], "")
    step = wording(remedy) if callable(wording) else wording.format_map(remedy)
    return f"{cause} {step}".rstrip()


def setting(remedy: Remedy, option: str, with_value: Callable[[str], str]) -> str:
    """`set_option` in words, given how an interface spells the option, and it with a value."""
    if not remedy["choices"]:
        return f"The option for that is {option}."
    return f"Set {' or '.join(map(with_value, remedy['choices']))}."


def _benchmark_call(remedy: Remedy) -> str:
    """The frame says which series it is for."""
    request = remedy["request"]
    keywords = (f", {key}={request[key]!r}" for key in request if key not in ("pools", "coins"))
    return f"Run curvecast.benchmark(data{''.join(keywords)})."


def _kind_argument(remedy: Remedy) -> str:
    kind, column = remedy["kind"], remedy["column"]
    return f"Pass kind={kind!r}. If it is not a {kind}'s, pass value_column={column!r}."


# An empty wording: the cause says enough, or only a service with stored data has that remedy.
IN_PYTHON: Wordings = {
    "add_series": "A {kind} needs rows of its own in the frame.",
    "choose_backtest": "",
    "correct_option": "Correct the argument {option}.",
    "drop_option": "Leave out the argument {option}.",
    "give_variant": "Pass it as in {{'model': 'xgboost', 'settings': {{'trees': 200}}}}.",
    "look_up": "",
    "overwrite": "",
    "replace": "",
    "retry": "",
    "run_benchmark": _benchmark_call,
    "set_denomination": "Give the frame a 'denomination' column.",
    "set_kind": _kind_argument,
    "set_option": lambda r: setting(r, r["option"], lambda each: f"{r['option']}={each!r}"),
    "store_all": "",
    "sync": "",
    "use_key": "",
}

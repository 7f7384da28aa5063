"""Pydantic's complaints in plain words. The field's own name goes in the remedy."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from app.errors import Invalid
from app.remedies import correct_option, drop_option, set_option

SHOWN = 5
_SUBJECT = re.compile(r"^(Input|String|List|Value|Dictionary) (?=should)")
_ABBREVIATION = re.compile(r"\b(usd|tvl)\b", re.IGNORECASE)


def refusal(errors: Sequence[Mapping[str, Any]]) -> Invalid:
    """From a `ValidationError`'s errors. The remedy is that of the first."""
    each_one = [_refusal(each) for each in errors[:SHOWN]]
    causes = dict.fromkeys(each.cause for each in each_one)
    return Invalid(" ".join(causes), each_one[0].remedy)


def _refusal(error: Mapping[str, Any]) -> Invalid:
    path = [each for each in error["loc"] if isinstance(each, str)]
    message = error["msg"].removeprefix("Value error, ")
    if not path:
        fault = "it has no body" if error["type"] == "missing" else message
        return Invalid(f"The request is not valid: {fault}.")
    option, label = path[0], _label(path)
    match error["type"]:
        case "extra_forbidden":
            return Invalid(
                "The request has a field that is not known.", drop_option(".".join(path))
            )
        case "literal_error" if len(path) == 1:
            choices = re.findall(r"'(.*?)'", message)
            return Invalid(f"{label} is not one of the choices.", set_option(option, *choices))
        case "int_parsing" | "float_parsing":
            number = "whole number" if error["type"] == "int_parsing" else "number"
            return Invalid(f"{label} must be a {number}.", correct_option(option))
        case "missing":
            return Invalid(f"{label} is missing.", correct_option(option))
    named = _SUBJECT.sub(lambda _: f"{label} ", message)
    cause = named if named != message else f"{label} is not valid: {message}"
    return Invalid(f"{cause}.", correct_option(option))


def _label(path: Sequence[str]) -> str:
    """`Min TVL` for min_tvl."""
    words = ": ".join(path).replace("_", " ").capitalize()
    return _ABBREVIATION.sub(lambda found: found[0].upper(), words)

"""`--variant`: a model with its own settings, in one line of text."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from app.cli.terminal import Json
from app.errors import Invalid


def with_variants(names: list[str] | None, lines: Sequence[str] | None) -> list[str | Json] | None:
    """None, for the default models, if there are neither."""
    return None if names is None and not lines else [*(names or ()), *map(_variant, lines or ())]


def _variant(line: str) -> Json:
    """As in `xgboost:deep trees=200 parameters.max_depth=5 leave_out=calendar,volume`."""
    name, *pairs = line.split() or [""]
    model, _, label = name.partition(":")
    settings: Json = {}
    nested = defaultdict[str, Json](dict)
    variant: Json = {"model": model, "label": label or None}
    for key, equals, text in (each.partition("=") for each in pairs):
        outer, _, inner = key.partition(".")
        if not (equals and text):
            raise Invalid(
                f"--variant has {key!r}. Write each setting as NAME=VALUE, with no space."
            )
        if key == "leave_out":
            variant[key] = text.split(",")
        elif inner:
            nested[outer][inner] = _value(text)
        else:
            settings[key] = _value(text)
    return variant | {"settings": settings | nested}


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text

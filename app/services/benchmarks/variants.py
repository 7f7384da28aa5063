"""The models of a request, and the settings of those that have their own."""

import re
from collections.abc import Mapping, Sequence
from zlib import crc32

from app.errors import Invalid
from app.forecasting.models.registry import checked_names, find
from app.forecasting.training.settings import LEAVE_OUT, check_settings
from app.remedies import Remedy
from app.schemas.benchmarks import Variant
from app.store.tables import Json

LONGEST_LABEL = 50


def requested_models(
    models: Sequence[str | Variant], objects: Mapping[str, str]
) -> tuple[list[str], Json]:
    """Their names, and each variant's settings. `objects` are a Python caller's, by name."""
    names, variants = [], dict[str, Json]()
    for each in models:
        name, settings = _plain(each, objects) if isinstance(each, str) else _variant(each)
        if settings and variants.setdefault(name, settings) != settings:
            raise Invalid(f"Two variants are named {name}. Give each its own label.")
        names.append(name)
    return checked_names(names), variants


def _plain(name: str, objects: Mapping[str, str]) -> tuple[str, Json]:
    if name in objects:
        return name, {"pickle": objects[name]}
    if ":" in name:
        raise Invalid(f"{name!r} has no settings.", Remedy(action="give_variant"))
    return name, {}


def _variant(variant: Variant) -> tuple[str, Json]:
    if ":" in variant.model:
        raise Invalid(
            f"A variant's model is a plain name, and {variant.model!r} has a label in it."
        )
    (model,) = checked_names([variant.model])
    settings = variant.settings | ({LEAVE_OUT: variant.leave_out} if variant.leave_out else {})
    if not (settings or variant.label):
        return model, {}
    name = f"{model}:{variant.label or _label(variant)}"
    if not find(name):
        raise Invalid(f"{model} has no settings, and reads no features. Name it alone.")
    check_settings(model, variant.settings)
    return name, settings


def _label(variant: Variant) -> str:
    words = f"{variant.settings or ''} {' '.join(f'no {each}' for each in variant.leave_out)}"
    label = "-".join(re.findall(r"[a-z0-9_.]+", words.lower()))
    is_long = len(label) > LONGEST_LABEL  # Cut short, it may be another variant's too.
    return f"{label[:LONGEST_LABEL]}-{crc32(label.encode()):08x}" if is_long else label

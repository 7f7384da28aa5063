"""The models of a request, and the settings of those that have their own."""

import re
from collections.abc import Mapping, Sequence

from app.errors import Invalid
from app.forecasting.models.registry import base_model, checked_names, find
from app.forecasting.training.settings import LEAVE_OUT, check_settings
from app.remedies import Remedy
from app.schemas.benchmarks import Variant
from app.store.tables import Json

LONGEST_LABEL = 60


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
    (model,) = checked_names([base_model(variant.model.strip())])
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
    return "-".join(re.findall(r"[a-z0-9_.]+", words.lower()))[:LONGEST_LABEL]

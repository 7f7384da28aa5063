"""What is forecast, and how: the key of every benchmark, artifact and stored forecast."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from app.errors import Invalid
from app.forecasting.protocols import protocol_named
from app.forecasting.protocols.base import Protocol
from app.forecasting.protocols.standard import STANDARD
from app.forecasting.targets import TARGETS, Kind, Target, default_target
from app.times import DAY, HOUR


@dataclass(frozen=True)
class Spec:
    """Two specs are equal if their JSON is."""

    target: Target = field(compare=False)
    horizon: int = field(default=DAY, compare=False)
    protocol: Protocol = field(default=STANDARD, compare=False)
    """One of the named ones. The overrides are applied to it."""
    overrides: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """New values for the protocol's fields, as in `{"test_share": 0.5}`."""
    covariates: Sequence[str] = field(default=(), compare=False)
    """What else becomes features: a column by its name, or a stored series as in `coin:eth`."""
    json: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "json", json.dumps(self.to_dict(), sort_keys=True))
        variant = replace(protocol_named(self.protocol.name), **self.overrides)
        object.__setattr__(self, "protocol", variant)

    def to_dict(self) -> dict[str, Any]:
        """Empty fields are left out, so that a field added later changes no stored key."""
        fields = {
            "target": self.target.name,
            "horizon_hours": self.horizon_hours,
            "protocol": self.protocol.name,
            "overrides": self.overrides,
            "covariates": self.covariates,
        }
        return {name: value for name, value in fields.items() if value}

    @staticmethod
    @cache
    def from_json(text: str) -> "Spec":
        fields = json.loads(text)
        target, horizon = TARGETS[fields.pop("target")], fields.pop("horizon_hours") * HOUR
        return Spec(target, horizon, protocol_named(fields.pop("protocol")), **fields)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spec.from_json, (self.json,)  # A protocol holds functions, which pickle badly.

    @property
    def horizon_hours(self) -> int:
        return self.horizon // HOUR

    @property
    def warm_up(self) -> int:
        """The history that an origin needs behind it."""
        return self.protocol.warm_up_days * DAY

    @property
    def look_back(self) -> int:
        """How many rows, its own included, a sequence model reads for one origin."""
        return self.protocol.window or 1

    @property
    def reference(self) -> str:
        return self.target.reference if self.horizon < 7 * DAY else self.target.weekly_reference

    @property
    def served(self) -> "Spec":
        """How much of a series was tested does not change what its models forecast."""
        kept = {name: value for name, value in self.overrides.items() if name != "test_share"}
        return self if kept == self.overrides else replace(self, overrides=kept)

    def for_kind(self, kind: Kind) -> "Spec":
        """In a benchmark of both pools and coins, each kind has its own target."""
        return self if kind == self.target.kind else replace(self, target=default_target(kind))

    def settings_for(self, model: str) -> Mapping[str, Any]:
        return self.protocol.presets.get(model, {})

    def too_sparse(self, name: str, spacing: int) -> Invalid | None:
        """A day of yield may be interpolated, since it accrues. A market price may not."""
        shortest = 0.9 * spacing
        if self.horizon >= (min(shortest, DAY) if self.target.is_yield else shortest):
            return None
        return Invalid(
            f"{name} was skipped: its observations are {spacing / HOUR:.0f} hours apart, too far "
            f"for a horizon of {self.horizon_hours} hours. Choose a longer horizon."
        )

"""What can be forecast, and how each target is treated. The command line imports this: no NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["pool", "coin"]
TargetName = Literal["virtual_price", "total_yield", "coin_price"]


@dataclass(frozen=True, kw_only=True)
class Target:
    name: TargetName
    kind: Kind
    """The kind of series that has it."""
    is_yield: bool
    """Whether it accrues steadily, and so has an APY and events. Otherwise it is a market price."""
    has_parts: bool = False
    """Whether it is an index that adds up several sources of yield. Otherwise it is observed."""
    reference: str
    """The baseline that skill is measured against."""
    weekly_reference: str
    """The same, for horizons of a week or more."""
    prior_weights: Mapping[str, float] = field(hash=False)
    """The weights of `auto`'s components, before any validation."""
    fixed_blend: bool = False
    """Whether `auto` keeps those weights, and so has no other components."""
    meaning: str

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")


VIRTUAL_PRICE = Target(
    name="virtual_price",
    kind="pool",
    is_yield=True,
    reference="trailing_1d",
    weekly_reference="trailing_7d",
    prior_weights={"pooled_xgboost": 0.5, "xgboost": 0.2, "smoothing": 0.3},
    meaning="Growth of the virtual price: base yield, without token rewards.",
)
TOTAL_YIELD = Target(
    name="total_yield",
    kind="pool",
    is_yield=True,
    has_parts=True,
    reference="trailing_1d",
    weekly_reference="trailing_7d",
    prior_weights={"smoothing": 1},
    fixed_blend=True,
    meaning="Total yield: base yield, staking yield inside the coins, and token rewards.",
)
COIN_PRICE = Target(
    name="coin_price",
    kind="coin",
    is_yield=False,
    reference="no_change",
    weekly_reference="no_change",
    prior_weights={"no_change": 0.9, "pooled_xgboost": 0.05, "smoothing": 0.05},
    meaning="The change in the coin's price. It is a return, not a yield.",
)
TARGETS: dict[str, Target] = {each.name: each for each in (VIRTUAL_PRICE, TOTAL_YIELD, COIN_PRICE)}


def default_target(kind: Kind) -> Target:
    return next(each for each in TARGETS.values() if each.kind == kind)

"""A pool's entry in Curve's list, as far as its rewards and its coins go."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from app.sources.catalogue import Address
from app.sources.live.observations import Figure, blank_if_invalid


class CamelCase(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class Coin(CamelCase):
    address: Address
    usd_price: Figure = None
    pool_balance: Figure = None
    decimals: Annotated[Annotated[int, Field(ge=0, le=255)] | None, blank_if_invalid] = None
    is_base_pool_lp_token: bool = False
    eth_lsd_apy: Figure = None
    """Its own staking or savings yield, as a fraction. Curve sends 0 if it found none."""

    @property
    def usd(self) -> float | None:
        """The value of the pool's balance."""
        if not self.usd_price or self.pool_balance is None or self.decimals is None:
            return None
        return self.pool_balance / 10.0**self.decimals * self.usd_price


class _Period(CamelCase):
    period_finish: Figure = None


class ExtraReward(CamelCase):
    apy: Figure = None
    token_price: Figure = None
    meta_data: _Period | None = None


class ListedPool(CamelCase):
    """Its `apy` fields are simple APRs, in percent. A pair is unboosted, then fully boosted."""

    address: str
    registry_id: str = ""
    coins: Annotated[list[Coin], Field(min_length=1)]
    underlying_coins: list[Coin] | None = None
    usd_total: Figure = None
    uses_rate_oracle: bool | None = None
    """True only of old factory pools that have one. It is false for stableswap-ng's oracles."""
    gauge_address: str | None = None
    gauge_crv_apy: list[Figure] | None = None
    gauge_future_crv_apy: list[Figure] | None = None
    gauge_rewards: list[ExtraReward] | None = None

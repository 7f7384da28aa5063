"""What a pool's gauge pays now, without the rates that Curve lists but nobody can earn."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from app.errors import SourceFailed
from app.sources.catalogue import ETHEREUM
from app.sources.live.http.optional_api import OptionalApi
from app.sources.live.observations import Figure, Row
from app.sources.live.quotes.listed_pool import CamelCase, ExtraReward, ListedPool
from app.times import SECOND

INFINITE_APR_PCT = 1_000  # What Curve sends for a gauge with nothing in it.
NEAR_EMPTY_USD = 10_000
MODEST_APR_PCT = 10


class _Status(CamelCase):
    are_crv_rewards_stuck_in_bridge: bool = False
    rewards_need_nudging: bool = False


class _Supply(BaseModel):
    working_supply: Figure = None


class Gauge(BaseModel):
    is_killed: bool | None = None
    gauge_data: _Supply = _Supply()
    lp_price: Figure = Field(default=None, alias="lpTokenPrice")
    status: _Status | None = Field(default=None, alias="gaugeStatus")

    @property
    def is_stuck(self) -> bool:
        """Off Ethereum, CRV that has not crossed the bridge is listed, but not paid."""
        return self.status is not None and any(self.status.model_dump().values())

    @property
    def working_usd(self) -> float | None:
        """Between 40% and all of the value staked."""
        supply = self.gauge_data.working_supply
        return None if supply is None or not self.lp_price else supply / 1e18 * self.lp_price


class _Gauges(BaseModel):
    data: dict[str, dict[str, Any]]


def credible(apr_pct: float | None, staked_usd: float | None) -> float | None:
    """A high rate on a near-empty gauge would not survive the first deposit."""
    near_empty = staked_usd is not None and staked_usd < NEAR_EMPTY_USD
    if apr_pct is None or apr_pct >= INFINITE_APR_PCT or (near_empty and apr_pct > MODEST_APR_PCT):
        return None
    return apr_pct


def find_gauge(api: OptionalApi, chain: str | None, address: str) -> Gauge | None:
    wanted = (chain, address.lower())
    for each in api.shared("/v1/getAllGauges", _Gauges).body.data.values():
        if (each.get("blockchainId", ETHEREUM), str(each.get("gauge")).lower()) == wanted:
            return api.parse(each, Gauge)
    return None


def rewards(api: OptionalApi, chain: str | None, pool: ListedPool, time: int) -> tuple[Row, bool]:
    """The reward quotes, and whether the listed ones are doubted.

    None is unknown; a pool with no gauge, or a killed one, pays 0.
    """
    crv = pool.gauge_crv_apy[0] if pool.gauge_crv_apy else 0
    next_crv = None if crv else crv
    if pool.gauge_future_crv_apy:
        next_crv = pool.gauge_future_crv_apy[0]
    extras = [each for each in pool.gauge_rewards or [] if not _has_ended(each, time)]

    gauge = Gauge()
    if pool.gauge_address and (crv or next_crv or extras):
        with suppress(SourceFailed):  # It only adds checks.
            gauge = find_gauge(api, chain, pool.gauge_address) or gauge
    if gauge.is_killed or gauge.is_stuck:
        crv, next_crv, extras = 0, 0, [] if gauge.is_killed else extras

    rates = {"reward_apr_pct": _total(crv, extras), "crv_apr_pct": crv}
    if chain == ETHEREUM:
        rates["next_crv_apr_pct"] = next_crv
    # Curve divides by the pool's value, in which a coin with no price counts as nothing.
    if any(coin.usd is None and coin.pool_balance != 0 for coin in pool.coins):
        rates = {name: 0 if rate == 0 else None for name, rate in rates.items()}
    sizes = [each for each in (pool.usd_total, gauge.working_usd) if each is not None]
    rates = {name: credible(rate, min(sizes, default=None)) for name, rate in rates.items()}
    return rates, gauge.is_stuck or rates["reward_apr_pct"] is None


def _total(crv: float | None, extras: list[ExtraReward]) -> float | None:
    """Curve sends 0 for a token that it cannot price. If nothing else pays, that is unknown."""
    rates = [crv, *(each.apy for each in extras if each.token_price)]
    if None in rates:
        return None
    total = sum(filter(None, rates))
    return total if total or all(each.token_price for each in extras) else None


def _has_ended(reward: ExtraReward, time: int) -> bool:
    finish = reward.meta_data.period_finish if reward.meta_data else None
    return finish is not None and finish * SECOND <= time

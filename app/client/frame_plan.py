"""A plan for a sum of money, from a DataFrame of pools."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

import pandas as pd

from app.client.api import Json
from app.client.frame_session import frame_session, in_python_words
from app.forecasting.intervals import DEFAULT_LEVEL
from app.forecasting.targets import TargetName
from app.schemas.forecasts import Unranked
from app.schemas.plans import DEFAULT_COST_BPS, DEFAULT_HOURS, Allocation, Move


@dataclass(frozen=True, eq=False)
class Plan:
    """As `GET /plan` gives it. Each frame's `series` column has your own labels."""

    advice: Literal["stay", "move"]
    explanation: str
    allocations: pd.DataFrame
    moves: pd.DataFrame
    cash_usd: float
    expected_income_usd: float
    expected_gain_usd: float
    """Over staying put, after costs."""
    break_even_days: float | None
    costs: dict[str, float]
    left_out: pd.DataFrame
    assumptions: list[str]

    def _repr_html_(self) -> str:
        tables = (each.dropna(axis=1, how="all") for each in (self.moves, self.allocations))
        shown = (
            t.to_html(index=False, na_rep="", float_format="{:,.2f}".format)
            for t in tables
            if len(t)
        )
        return f"<p>{escape(self.explanation)}</p>{''.join(shown)}"


def plan(
    data: pd.DataFrame,
    amount_usd: float | None = None,
    *,
    hold: Mapping[Any, float] | None = None,
    denomination: str | None = None,
    horizon_hours: int = DEFAULT_HOURS,
    cost_bps: float = DEFAULT_COST_BPS,
    gas_usd: float = 0,
    max_share: float = 1,
    max_tvl_share: float = 1,
    min_tvl: float | None = None,
    exclude: str | Iterable[Hashable] = (),
    include_flagged: bool = False,
    target: TargetName = "total_yield",
    level: float = DEFAULT_LEVEL,
    boost: float = 1,
    simulated: bool = False,
    **reading: Any,
) -> Plan:
    """The split of `amount_usd` with the highest expected income after costs.

    `hold` has the dollars in each pool now, which are part of the amount. `data` and `reading` are
    as for `benchmark`, and the pools need a `tvl` column. Nothing is trained.
    """
    query = {"target": target, "horizon_hours": horizon_hours, "level": level, "boost": boost}
    holdings = () if hold is None else hold.items()
    with frame_session(data, "pool", simulated, reading, query) as session:
        made = session.client.get(
            "/plan",
            **query,
            amount_usd=amount_usd,
            hold=",".join(f"{label}:{dollars}" for label, dollars in holdings),
            denomination=denomination,
            cost_bps=cost_bps,
            gas_usd=gas_usd,
            max_share=max_share,
            max_tvl_share=max_tvl_share,
            min_tvl=min_tvl,
            exclude=exclude if isinstance(exclude, str) else ",".join(map(str, exclude)),
            include_flagged=include_flagged,
        )
    made["left_out"] = in_python_words(made["left_out"])
    tables: Json = {}
    for key, row in (("allocations", Allocation), ("moves", Move), ("left_out", Unranked)):
        table = pd.DataFrame(made[key], columns=[*row.model_fields])
        table = table.drop(columns=["cause", "remedy"], errors="ignore")  # `reason` has both.
        tables[key] = session.labelled(table.rename(columns={"name": "series"}))
    return Plan(**{name: made[name] for name in Plan.__dataclass_fields__} | tables)

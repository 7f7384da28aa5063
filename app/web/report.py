"""The weekly report as one HTML page, which loads nothing and runs no script."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from app.schemas.plans import Report
from app.services.plans.explain import WARNING_LIGHT, dollars, period

if TYPE_CHECKING:
    from jinja2 import Template

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
REPORT_HEADERS = {"Content-Security-Policy": POLICY}
BLANK = "\N{EN DASH}"


def render(report: Report) -> str:
    return _template().render(**dict(report), policy=POLICY, warning_light=WARNING_LIGHT)


@cache
def _template() -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # Start-up does not need it.

    loader = PackageLoader(__package__, "templates")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"usd": _usd, "pct": _pct, "day": _day, "sparkline": _sparkline}
    environment.filters["period"] = period
    return environment.get_template("report.html")


def _usd(amount: float | None) -> str:
    return BLANK if amount is None else dollars(amount)


def _pct(value: float | None, digits: int = 2) -> str:
    return BLANK if value is None else f"{value:,.{digits}f}%"


def _day(moment: datetime | None) -> str:
    return moment.date().isoformat() if moment else BLANK


def _sparkline(values: Sequence[float]) -> str:
    """The points of a line in a box of 100 by 20, from 0 at the bottom."""
    low, high = min([0, *values]), max([1e-9, *values])
    return " ".join(
        f"{100 * at / max(len(values) - 1, 1):.0f},{20 * (high - each) / (high - low):.1f}"
        for at, each in enumerate(values)
    )

"""Routes for the plan and the weekly report."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse

from app.api.dependencies import RuntimeDep
from app.schemas.plans import Plan, PlanQuery, Report, ReportQuery
from app.services.plans.advise import plan
from app.services.plans.report import report
from app.web.report import REPORT_HEADERS, render

router = APIRouter(tags=["plans"])


@router.get("/plan")
def read_plan(runtime: RuntimeDep, query: Annotated[PlanQuery, Query()]) -> Plan:
    """The split with the highest expected income after costs, and the moves to get there."""
    return plan(runtime, query)


@router.get("/report", response_model=Report, responses={200: {"content": {"text/html": {}}}})
def read_report(runtime: RuntimeDep, query: Annotated[ReportQuery, Query()]) -> Report | Response:
    """The ranking, what changed in the last week, the flags and the plan."""
    made = report(runtime, query)
    return made if query.format == "json" else HTMLResponse(render(made), headers=REPORT_HEADERS)

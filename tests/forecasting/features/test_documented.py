import re
from pathlib import Path
from typing import get_args

import pytest

from app.forecasting.data.design import Design
from app.forecasting.data.series import Series
from app.forecasting.protocols import ProtocolName, protocol_named
from app.forecasting.spec import Spec
from app.forecasting.targets import VIRTUAL_PRICE
from tests.forecasting.total_yield.histories import design_of, simulated
from tests.support.server import pool

PAGE = Path(__file__).parents[3] / "docs" / "features.md"


def documented_under(heading):
    section = PAGE.read_text().split(f"## {heading}\n")[1].split("##")[0]
    documented = set()
    for names, numbers in re.findall(r"^\| (`.*?`) \|(.*?)\|", section, re.MULTILINE):
        values = [int(each) for each in re.findall(r"\d+", numbers)] or [0]
        values = range(values[0], values[1] + 1) if " to " in numbers else values
        documented |= {
            name.replace("N", str(n)) for name in re.findall("`(.*?)`", names) for n in values
        }
    return documented


@pytest.mark.parametrize("protocol", get_args(ProtocolName))
def test_the_docs_define_exactly_the_features_of_each_protocol(protocol):
    series = Series.from_frame("pool", VIRTUAL_PRICE, pool(days=20))
    spec = Spec(VIRTUAL_PRICE, protocol=protocol_named(protocol))
    assert documented_under(f"`{protocol}`") == Design.of(series, spec).columns.keys()


def test_the_docs_define_exactly_the_features_of_total_yield():
    shared = {each for each in documented_under("`standard`") if not each.startswith("rule_")}
    own = documented_under("`standard`, for total yield")
    assert shared | own == design_of(simulated(0, 20), 7).columns.keys()

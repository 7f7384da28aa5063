import pickle
from dataclasses import replace
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.forecasting.data.design import Design
from app.forecasting.data.folds import split
from app.forecasting.data.series import Series
from app.forecasting.protocols import ProtocolName, protocol_named
from app.forecasting.protocols.curve_paper import CURVE_PAPER
from app.forecasting.protocols.standard import STANDARD
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE, TARGETS, VIRTUAL_PRICE
from app.times import DAY, HOUR
from tests.support.server import pool

POOL = Series.from_frame("pool", VIRTUAL_PRICE, pool())


@given(
    st.sampled_from([*TARGETS.values()]),
    st.integers(1, 720),
    st.sampled_from(get_args(ProtocolName)),
    st.sampled_from([{}, {"test_share": 0.5}, {"presets": {"knn": {"neighbours": 3}}}]),
    st.lists(st.text(), max_size=2),
)
def test_a_spec_survives_json_and_pickle(target, hours, protocol, overrides, covariates):
    spec = Spec(target, hours * HOUR, protocol_named(protocol), overrides, covariates)
    for copy in (Spec.from_json(spec.json), pickle.loads(pickle.dumps(spec))):
        assert {spec: "found"}[copy] == "found"
        assert (copy.target, copy.horizon, copy.protocol) == (target, spec.horizon, spec.protocol)


def test_the_stored_key_of_the_default_spec_never_changes():
    key = '{"horizon_hours": 24, "protocol": "standard", "target": "virtual_price"}'
    assert Spec(VIRTUAL_PRICE).json == key


def test_specs_that_differ_in_any_field_are_different_keys():
    default = Spec(VIRTUAL_PRICE)
    changes = {"target": COIN_PRICE, "horizon": HOUR, "protocol": CURVE_PAPER}
    changes |= {"overrides": {"window": 2}, "covariates": ["gas"]}
    assert len({default, *(replace(default, **{name: changes[name]}) for name in changes)}) == 6


def test_overrides_change_the_split_warm_up_and_look_back_of_that_spec_alone():
    spec = Spec(VIRTUAL_PRICE, overrides={"test_share": 0.5, "warm_up_days": 30, "window": 3})
    design = Design.of(POOL, spec)
    assert len(split(design, 0, 1).test) == pytest.approx(len(design.usable) / 2, abs=1)
    assert design.origins[design.usable[0]] == POOL.times[0] + 30 * DAY
    assert design.steps(design.origins[-1:]).shape == (1, 3)
    assert replace(spec, overrides={}).protocol == STANDARD

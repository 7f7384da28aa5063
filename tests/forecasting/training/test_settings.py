from dataclasses import fields

import pytest

from app.errors import Invalid
from app.forecasting.data.design import Design
from app.forecasting.data.series import Series
from app.forecasting.features.families import family_of
from app.forecasting.models.registry import all_models, lookup
from app.forecasting.protocols import protocol_named
from app.forecasting.spec import Spec
from app.forecasting.targets import VIRTUAL_PRICE
from app.forecasting.training.settings import (
    SETTINGS,
    check_plug_in_settings,
    check_settings,
    layered,
)
from app.forecasting.training.tuning import trials
from tests.support.server import pool

PROTOCOLS = [protocol_named(each) for each in ("standard", "curve-paper", "crypto-paper")]


@pytest.mark.parametrize("model", [name for name, each in all_models().items() if each.installed])
def test_the_declared_settings_are_the_models_fields_and_allow_its_presets(model):
    usual = lookup(model).load()()
    own = {each.name: getattr(usual, each.name) for each in fields(usual) if each.name != "seed"}
    assert SETTINGS.get(model, {}).keys() == own.keys()
    check_settings(model, own)
    for protocol in PROTOCOLS:
        preset = protocol.presets.get(model, {})
        check_settings(model, preset)
        for name, values in protocol.grids.get(model, {}).items():
            assert values[0] in ({}, (own | preset)[name])
            for value in values:
                check_settings(model, {name: value})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"max_depth": 4}, "no setting 'max_depth'. It has trees, .*parameters.max_depth"),
        ({"trees": 10**6}, "trees: Input should be less than or equal to 5000"),
        ({"trees": True}, "trees: Input should be a valid integer"),
        ({"learning_rates": [float("nan")]}, "learning_rates"),
        ({"parameters": {"nthread": 64}}, "no setting 'nthread'"),
    ],
)
def test_a_bad_setting_is_named(settings, words):
    with pytest.raises(Invalid, match=words):
        check_settings("xgboost", settings)


def test_a_plug_ins_settings_are_checked_against_its_fields(monkeypatch):
    monkeypatch.setitem(all_models(), "mine", lookup("knn"))
    check_plug_in_settings("mine:few", {"neighbours": 3, "leave_out": ["calendar"]})
    with pytest.raises(Invalid, match="no setting 'neighbors'"):
        check_plug_in_settings("mine:few", {"neighbors": 3})


def test_a_mapping_changes_key_by_key_from_the_preset_or_else_the_default():
    deeper = {"parameters": {"max_depth": 9}}
    assert layered("xgboost:deep", {}, deeper)["parameters"]["subsample"] == 0.7
    paper = layered("xgboost:deep", PROTOCOLS[1].presets["xgboost"], deeper)
    assert paper["parameters"] == {"objective": "reg:squarederror", "max_depth": 9}


def test_tuning_leaves_a_fixed_setting_alone():
    points = trials(Spec(VIRTUAL_PRICE), "knn:few", {"neighbours": 3}, budget=50)
    assert len(points) == 4 and not any("neighbours" in each for each in points)


@pytest.mark.parametrize("protocol", PROTOCOLS, ids=lambda each: each.name)
def test_every_feature_has_a_family(protocol):
    series = Series.from_frame("pool", VIRTUAL_PRICE, pool(days=40))
    columns = Design.of(series, Spec(VIRTUAL_PRICE, protocol=protocol)).columns
    assert "growth" in set(map(family_of, columns))

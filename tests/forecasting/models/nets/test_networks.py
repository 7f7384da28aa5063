"""Each custom layer against its plain torch equivalent, then the training loop."""

import zlib
from dataclasses import replace
from functools import partial
from typing import get_args

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional

from app.forecasting.data.design import Design
from app.forecasting.data.rows import Rows, Scaler
from app.forecasting.models.checks import planted_series
from app.forecasting.models.nets import base, cells, recurrent, tcn, tft, transformer
from app.forecasting.models.registry import lookup
from app.forecasting.protocols import ProtocolName, net_presets, protocol_named
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE
from app.times import DAY

NETS = ["lstm", "gru", "lstm_gru", "transformer", "tcn", "tft"]
quick = settings(max_examples=20, derandomize=True, deadline=None)


@pytest.fixture(autouse=True)
def seeded():
    torch.set_num_threads(1)
    torch.manual_seed(0)


def assert_same(ours, plain, inputs):
    """The same values, and the same gradients with respect to `inputs`."""
    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=1e-4)
    pull = torch.randn_like(plain)
    gradients = [torch.autograd.grad(each, inputs, pull) for each in (ours, plain)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def noise(*shape):
    return torch.randn(shape, requires_grad=True)


def run_with(module, weights, *inputs):
    return torch.func.functional_call(module, weights, inputs, strict=True)


def rows_of(protocol, count=200):
    design = Design.of(planted_series(0), Spec(COIN_PRICE, DAY, protocol_named(protocol)))
    train, held_out = [(design, design.usable[:count])], [(design, design.usable[count:])]
    scaler = Scaler.fit(train)
    return Rows(train, scaler), Rows(held_out, scaler)


def test_the_gru_layer_with_tanh_equals_torchs():
    layer, values = cells.GRULayer(3, 5, "tanh"), noise(7, 4, 3)
    gates, past, present = layer.weight.split([10, 5, 5])
    weights = {
        "weight_hh_l0": torch.cat([gates, past])[:, :5],
        "weight_ih_l0": torch.cat([gates, present])[:, 5:-1],
        "bias_hh_l0": torch.cat([torch.zeros(10), past[:, -1]]),
        "bias_ih_l0": torch.cat([gates, present])[:, -1],
    }
    plain, _ = run_with(nn.GRU(3, 5), weights, values)
    assert_same(layer(values), plain, [values, layer.weight])


def relu_recurrence(layer, values):
    output = cell = torch.zeros(values.shape[1], layer.size)
    weight, outputs = layer.weight * getattr(layer, "mask", 1), []
    for step in values:
        state = torch.cat([output, step, torch.ones(len(step), 1)], 1)
        first, second, third, fourth = (state @ weight.T).chunk(4, 1)
        if isinstance(layer, cells.ReluLSTMLayer):
            cell = third.sigmoid() * cell + second.sigmoid() * fourth.relu()
            output = first.sigmoid() * cell.relu()
        else:
            output = torch.lerp((fourth + first.sigmoid() * third).relu(), output, second.sigmoid())
        outputs.append(output)
    return torch.stack(outputs)


@pytest.mark.parametrize(
    "kind", [cells.ReluLSTMLayer, partial(cells.GRULayer, activation="relu")], ids=["lstm", "gru"]
)
@quick
@given(shape=st.tuples(*[st.integers(1, 6)] * 4))
def test_relu_layers_equal_autograd(kind, shape):
    layer, values = kind(*shape[2:]), noise(*shape[:3])
    assert_same(layer(values), relu_recurrence(layer, values), [values, layer.weight])


def test_the_lstms_convolution_equals_torchs():
    layer, values = recurrent.CausalConvolution(3, 6, 5), noise(9, 4, 3)
    padded = functional.pad(values.permute(1, 2, 0), (4, 0))
    plain = functional.conv1d(padded, layer.taps.weight.view(6, 3, 5), layer.taps.bias).relu()
    assert_same(layer(values), plain.permute(2, 0, 1), [values, *layer.parameters()])


@quick
@given(steps=st.integers(1, 31), kernel=st.integers(1, 16), depth=st.integers(1, 4))
def test_the_tcn_equals_dilated_convolutions_over_every_step(steps, kernel, depth):
    network = tcn.DilatedStack(tcn.TCN(layers=depth, filters=4, kernel=kernel), 3).eval()
    windows = noise(2, steps, 3)
    values, skip = windows.mT, network.widen(windows).mT
    for level, taps in enumerate(each.taps for each in network.layers):
        weight = taps.weight.view(4, kernel, -1).mT.flip(2)
        padded = functional.pad(values, ((kernel - 1) * 2**level, 0))
        values = skip = skip + torch.conv1d(padded, weight, taps.bias, dilation=2**level).relu()
    assert_same(network(windows), values[:, :, -1], [windows, *network.parameters()])


def plain_block(block, weights, biases, steps):
    finish = block.finish
    parts = {"self_attn.out_proj": finish.merge, "linear1": finish.expand, "linear2": finish.shrink}
    parts |= {"norm1": finish.first_norm, "norm2": finish.second_norm}
    named = {
        f"{name}.{key}": each
        for name, part in parts.items()
        for key, each in part.named_parameters()
    }
    named["self_attn.in_proj_weight"] = torch.cat(weights)
    named["self_attn.in_proj_bias"] = torch.cat(biases)
    return run_with(nn.TransformerEncoderLayer(16, 4, 32, 0, batch_first=True), named, steps)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_transformer_equals_torchs_encoder_at_the_last_step(depth):
    encoder = transformer.Encoder(transformer.Transformer(layers=depth, heads=4), 3).eval()
    windows = noise(5, 7, 3)
    steps = encoder.embed(windows) + transformer.positional_encoding(7, 16, windows.device)
    for block in encoder.blocks:
        weights, biases = zip(*(each.parameters() for each in block.projections), strict=True)
        steps = plain_block(block, weights, biases, steps)
    last, query = encoder.last, encoder.last.attention.query
    weights = [query.weight, last.attention.key.flatten(0, 1), last.value.mT.flatten(0, 1)]
    biases = [query.bias, torch.randn(16), last.value_bias.flatten()]  # Any key bias cancels.
    plain = plain_block(last, weights, biases, steps)[:, -1]
    assert_same(encoder(windows), plain, [windows, *encoder.parameters()])


def test_interpretable_attention_is_the_mean_of_heads_with_shared_values():
    layer, steps = tft.InterpretableAttention(64, 7), noise(3, 6, 64)
    queries = layer.attention.query(steps).unflatten(2, (7, 9)).transpose(1, 2)
    keys = steps[:, None] @ layer.attention.key.mT
    values = layer.value(steps)[:, None].expand_as(keys)
    plain = layer.merge(functional.scaled_dot_product_attention(queries, keys, values).mean(1))
    assert_same(layer(steps, steps[:, -1]), plain[:, -1], [steps, *layer.parameters()])


def test_variable_selection_equals_a_network_for_each_variable():
    layer, windows = tft.VariableSelection(tft.TFT(), 3).eval(), noise(2, 5, 3)

    def network(variable):
        def through(part, values):
            return functional.linear(values, part.weight[variable], part.bias[variable, :, 0])

        values = windows[:, :, variable, None]
        hidden = through(layer.second, functional.elu(through(layer.first, values)))
        gated = functional.glu(through(layer.gate, hidden))
        return functional.layer_norm(through(layer.skip, values) + gated, [8])

    shares = layer.selector(windows).softmax(2)
    plain = sum(shares[:, :, each, None] * network(each) for each in range(3))
    assert_same(layer(windows), plain, [windows, *layer.parameters()])


@pytest.mark.parametrize(
    ("name", "checksum"),
    [
        ("lstm", 0x9886E941),
        ("gru", 0xA5C48EF9),
        ("lstm_gru", 0xAB77AE09),
        ("transformer", 0x50A80C44),
        ("tcn", 0x01EA6429),
        ("tft", 0x300E99B9),
    ],
)
def test_parameter_names_and_shapes_are_those_of_saved_models(name, checksum):
    layout = []
    for presets in ({}, net_presets.CURVE_PRESETS, net_presets.CRYPTO_PRESETS):
        body, _ = lookup(name).load()(**presets.get(name, {})).build(channels=3)
        layout += sorted((key, *each.shape) for key, each in body.state_dict().items())
    assert zlib.crc32(repr(layout).encode()) == checksum


def test_a_tft_saved_with_the_first_releases_names_loads():
    rows, _ = rows_of("standard")
    trained, loaded = tft.TFT(epochs=1), tft.TFT(epochs=1)
    trained.fit(rows)
    weights = safetensors.torch.load(trained.save()[base.WEIGHTS_FILE])
    released = {name.replace(".selector.", ".weigh."): each for name, each in weights.items()}
    assert released.keys() != weights.keys()
    loaded.load({base.WEIGHTS_FILE: safetensors.torch.save(released)})
    np.testing.assert_array_equal(loaded.predict(rows), trained.predict(rows))


def test_early_stopping_keeps_the_best_epoch():
    rows, validation = rows_of("standard")
    stopped = recurrent.LSTM(epochs=200, patience=2, learning_rate=0.03)
    stopped.fit(rows, validation)
    assert 1 < stopped.chosen()["epochs"] < 100
    again = replace(stopped, **stopped.chosen())
    again.fit(rows)
    np.testing.assert_array_equal(stopped.predict(validation), again.predict(validation))


@pytest.mark.parametrize(("loss", "centre"), [("mse", np.mean), ("mae", np.median)])
def test_the_output_starts_at_the_best_constant(loss, centre):
    rows, _ = rows_of("crypto-paper", 101)
    model = recurrent.GRU(loss=loss, epochs=0)
    model.fit(rows)
    np.testing.assert_allclose(model.predict(rows), centre(rows.target), rtol=1e-6)


def test_training_leaves_the_process_as_it_was():
    random_state = torch.get_rng_state()
    tcn.TCN(epochs=1).fit(rows_of("standard")[0])
    assert torch.equal(torch.get_rng_state(), random_state)
    assert torch.tensor(1e-30) * 1e-10 > 0  # Denormal numbers work again.


@pytest.mark.parametrize("protocol", get_args(ProtocolName))
@pytest.mark.parametrize("name", NETS)
def test_ten_rows_are_enough_under_every_protocol(name, protocol):
    presets = {"curve-paper": net_presets.CURVE_PRESETS, "crypto-paper": net_presets.CRYPTO_PRESETS}
    model = lookup(name).load()(**presets.get(protocol, {}).get(name, {}) | {"epochs": 2})
    rows, later = rows_of(protocol, 10)
    model.fit(rows)
    predictions = model.predict(later)
    assert len(predictions) == len(later) > base.PREDICTION_BATCH
    assert np.ptp(predictions) > 0
    loaded = replace(model)
    loaded.load(model.save())
    np.testing.assert_array_equal(loaded.predict(later), predictions)
    np.testing.assert_allclose(loaded.predict(later.newest()), predictions[-1:], atol=1e-5)

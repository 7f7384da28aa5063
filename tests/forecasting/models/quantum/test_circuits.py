import subprocess
import sys

import numpy as np
import pennylane as qml
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.svm import SVR

from app.forecasting.data.design import Design
from app.forecasting.data.rows import Rows, Scaler
from app.forecasting.models.checks import planted_series
from app.forecasting.models.quantum import circuit, twin
from app.forecasting.models.quantum.matrices import VariationalLayers, fidelities
from app.forecasting.models.quantum.qnn import QNN
from app.forecasting.models.quantum.qsvm import QSVMQNN
from app.forecasting.protocols.curve_paper import CURVE_PAPER
from app.forecasting.protocols.standard import STANDARD
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE
from app.times import DAY

SEEDS = st.integers(0, 2**32 - 1)
EXACT = {"atol": 1e-8, "rtol": 0}


def drawn(seed, rows=5):
    random = np.random.default_rng(seed)
    return random.uniform(-4, 4, (rows, circuit.QUBITS)), random.uniform(-4, 4, circuit.WEIGHTS)


@qml.qnode(circuit.DEVICE)
def overlap(first, second):
    circuit.encode(second)
    qml.adjoint(circuit.encode)(first)
    return qml.probs(circuit.WIRES)


@pytest.fixture(scope="module")
def split():
    design = Design.of(planted_series(0, days=200), Spec(COIN_PRICE, DAY, STANDARD))
    train, validation = ([(design, at)] for at in np.split(design.usable, [150]))
    scaler = Scaler.fit(train)
    return Rows(train, scaler), Rows(validation, scaler)


@settings(max_examples=10)
@given(SEEDS)
def test_values_equal_pennylanes(seed):
    angles, weights = drawn(seed)
    ours = VariationalLayers(weights).values(circuit.encoded_states(angles))
    np.testing.assert_allclose(ours, [circuit.read_out(row, weights) for row in angles], **EXACT)


@pytest.mark.parametrize("method", ["parameter-shift", "backprop"])
def test_gradients_equal_pennylanes(method):
    angles, weights = drawn(1, rows=3)
    coefficients = np.array([0.5, -2.0, 1.25])
    node = circuit.read_out.update(diff_method=method)
    theirs = qml.jacobian(lambda weights: node(angles, weights))(qml.numpy.array(weights))
    ours = VariationalLayers(weights).gradient(circuit.encoded_states(angles), coefficients)
    assert np.abs(ours).max() > 0.1
    np.testing.assert_allclose(ours, coefficients @ theirs, **EXACT)


@settings(max_examples=5)
@given(SEEDS)
def test_the_kernel_equals_pennylanes(seed):
    angles, _ = drawn(seed)
    theirs = qml.kernels.kernel_matrix(angles, angles, lambda a, b: overlap(a, b)[0])
    np.testing.assert_allclose(fidelities(circuit.encoded_states(angles)), theirs, **EXACT)


def test_the_read_out_depends_on_every_qubit():
    angles, weights = drawn(2, rows=1)
    turned = circuit.read_out(angles + np.eye(circuit.QUBITS), weights)
    assert np.abs(turned - circuit.read_out(angles, weights)).min() > 1e-4


def test_one_observable_stands_for_the_support_vectors_of_the_newest_rows(split):
    train, later = split
    model = QSVMQNN(epochs=1, kernel_rows=60)
    model.fit(train)
    (states, target), (unseen, _) = model._examples(train), model._examples(later)
    kernel = fidelities(np.concatenate([states[-60:], unseen]))
    machine = SVR(kernel="precomputed", C=model.penalty, epsilon=model.epsilon)
    theirs = machine.fit(kernel[:60, :60], target[-60:]).predict(kernel[60:, :60])
    ours = circuit.observe(model._angles(later), model._state["observable"])
    np.testing.assert_allclose(ours, theirs, **EXACT)


@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_training_lowers_the_loss(split, loss):
    train, _ = split
    errors = []
    for epochs in (0, 30):
        model = QNN(epochs=epochs, loss=loss)
        model.fit(train)
        errors.append(np.abs(model.predict(train) - train.target).mean())
    assert errors[1] < 0.97 * errors[0]


@pytest.mark.parametrize("kind", [QNN, QSVMQNN])
def test_early_stopping_keeps_the_best_epoch(split, kind):
    train, validation = split
    stopped = kind()
    stopped.fit(train, validation)
    replayed = kind(**stopped.chosen())
    replayed.fit(train)
    assert replayed.epochs < stopped.epochs
    np.testing.assert_array_equal(replayed.predict(validation), stopped.predict(validation))


@pytest.mark.parametrize(("kind", "circuits"), [(QNN, 1), (QSVMQNN, 2)])
def test_a_loaded_model_forecasts_on_the_device(split, kind, circuits):
    train, later = split
    trained, loaded = kind(epochs=1), kind(epochs=1)
    trained.fit(train)
    loaded.load(trained.save())
    with qml.Tracker(circuit.DEVICE) as tracker:
        loaded.predict(later)
    assert tracker.totals["simulations"] == circuits


def test_the_twins_gradient_is_that_of_its_values():
    inputs, weights = drawn(0)
    weights, coefficients = weights[: twin.WEIGHTS] / 4, np.arange(len(inputs)) - 1.5
    numerical = approx_fprime(weights, lambda at: coefficients @ twin.TanhLayer(at).values(inputs))
    exact = twin.TanhLayer(weights).gradient(inputs, coefficients)
    np.testing.assert_allclose(exact, numerical, atol=1e-5)


def test_the_twin_has_the_qnns_inputs_and_settings_and_runs_no_circuit(split):
    train, later = split
    quantum, classical = QNN(epochs=1), twin.ClassicalTwin(epochs=1)
    quantum.fit(train)
    with qml.Tracker(circuit.DEVICE) as tracker:
        classical.fit(train)
        classical.predict(later)
    assert not tracker.totals
    np.testing.assert_array_equal(classical._angles(later), quantum._angles(later))
    assert [len(each._state["parameters"]) for each in (quantum, classical)] == [34, 32]
    assert CURVE_PAPER.presets["qnn_twin"] == CURVE_PAPER.presets["qnn"]


def test_the_quantum_worker_needs_no_torch():
    code = "import sys, app.forecasting.models.quantum.qsvm; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

"""Support vector regression on the fidelity kernel, and a variational head on its residuals."""

from dataclasses import dataclass

import numpy as np
from sklearn.svm import SVR

from app.forecasting.arrays import Floats
from app.forecasting.models.quantum.circuit import observe
from app.forecasting.models.quantum.matrices import density_matrix, expectations, fidelities
from app.forecasting.models.quantum.qnn import QNN, Examples


@dataclass(kw_only=True)
class QSVMQNN(QNN):
    penalty: float = 1.0
    """The SVR's C."""
    epsilon: float = 0.1
    kernel_rows: int = 2_000
    """The kernel holds only this many of the newest rows. The head learns from them all."""

    def _learn(self, train: Examples, validation: Examples | None) -> None:
        states, target = train[0][-self.kernel_rows :], train[1][-self.kernel_rows :]
        svr = SVR(kernel="precomputed", C=self.penalty, epsilon=self.epsilon)
        svr.fit(fidelities(states), target)
        # A weighted sum of fidelities is the expectation of one observable, so a forecast takes
        # one circuit, however many support vectors there are.
        observable = density_matrix(states[svr.support_], svr.dual_coef_[0])
        self._state["observable"] = observable + svr.intercept_ * np.eye(len(observable))
        super()._learn(self._residuals(train), self._residuals(validation) if validation else None)

    def _run(self, angles: Floats) -> Floats:
        return observe(angles, self._state["observable"]) + super()._run(angles)

    def _residuals(self, examples: Examples) -> Examples:
        states, target = examples
        return states, target - expectations(states, self._state["observable"])

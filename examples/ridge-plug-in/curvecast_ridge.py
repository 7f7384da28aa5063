from dataclasses import dataclass

from sklearn import linear_model

import curvecast


@dataclass(kw_only=True)
class Ridge(curvecast.Estimator):
    alpha: float = 10.0

    def build(self, rows: int) -> linear_model.Ridge:
        return linear_model.Ridge(self.alpha, random_state=self.seed)

"""The training loop, prediction and weights file that every network shares."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from app.forecasting.arrays import Floats
from app.forecasting.data.rows import Rows
from app.forecasting.models.base import Files, Model, ModelSettings
from app.forecasting.models.nets.device import cpu_settings, device

WEIGHTS_FILE = "weights.safetensors"
PREDICTION_BATCH = 256
LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "mse": functional.mse_loss,
    "mae": functional.l1_loss,
}


@dataclass(kw_only=True)
class Net(Model):
    """A network from a row's window to its target. A subclass adds sizes and `build`."""

    loss: Literal["mse", "mae"] = "mae"
    epochs: int = 30
    patience: int = 6
    batch_size: int | None = None
    """By default 32 to 512, growing with the rows, so that an epoch has about eight batches."""
    learning_rate: float = 5e-3
    weight_decay: float = 0.1
    dropout: float = 0.1

    stops_early: ClassVar[bool] = True

    @abstractmethod
    def build(self, channels: int) -> tuple[nn.Module, int]:
        """A module from (rows, steps, channels) to (rows, width), and that width.

        Its parameters' names and shapes are the keys of saved models, so they must not change.
        """

    def fit(self, rows: Rows, validation: Rows | None = None) -> None:
        # By default `fork_rng` initialises every GPU, even one that cannot be used.
        gpus = [] if device() == "cpu" else [device()]
        with cpu_settings(), torch.random.fork_rng(gpus):
            torch.manual_seed(self.seed)
            windows, target = _tensors(rows)
            best_constant = target.mean() if self.loss == "mse" else target.median()
            self._network = _Network(self, windows.shape[2], float(best_constant)).to(device())
            self._train(windows, target, _tensors(validation) if validation else None)

    def predict(self, rows: Rows) -> Floats:
        with cpu_settings():
            return self._predict(torch.from_numpy(rows.windows)).cpu().double().numpy()

    def chosen(self) -> ModelSettings:
        return {"epochs": self._best_epoch}

    def save(self) -> Files:
        return {WEIGHTS_FILE: safetensors.torch.save(self._weights())}

    def load(self, files: Files) -> None:
        saved = safetensors.torch.load(files[WEIGHTS_FILE])
        # Release 0.1.0 had another name for the TFT's selector.
        weights = {name.replace(".weigh.", ".selector."): each for name, each in saved.items()}
        self._network = _Network(self, int(weights["channels"]))
        self._network.load_state_dict(weights)
        self._network.to(device())
        self._best_epoch = self.epochs

    def _train(
        self, windows: Tensor, target: Tensor, validation: tuple[Tensor, Tensor] | None
    ) -> None:
        """With `validation`, stop early and keep the best epoch's weights."""
        network, loss = self._network, LOSSES[self.loss]
        optimiser = torch.optim.AdamW(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        size = self.batch_size or min(max(32, len(target) // 8), 512)
        best_error, best_weights, self._best_epoch = math.inf, None, self.epochs
        for epoch in range(1, self.epochs + 1):
            network.train()
            for batch in torch.randperm(len(target)).to(target.device).split(size):
                loss(network(windows.index_select(0, batch)), target[batch]).backward()
                optimiser.step()
                optimiser.zero_grad()
            if validation:
                error = float(loss(self._predict(validation[0]), validation[1]))
                if error < best_error or epoch == 1:  # Even a NaN, so that some epoch is chosen.
                    best_error, best_weights, self._best_epoch = error, self._weights(), epoch
                elif epoch - self._best_epoch >= self.patience:
                    break
        if best_weights:
            network.load_state_dict(best_weights)

    @torch.no_grad()
    def _predict(self, windows: Tensor) -> Tensor:
        self._network.eval()
        batches = windows.split(PREDICTION_BATCH)
        return torch.cat([self._network(batch.to(device())) for batch in batches])

    def _weights(self) -> dict[str, Tensor]:
        return {
            name: each.to("cpu", copy=True) for name, each in self._network.state_dict().items()
        }


class _Network(nn.Module):
    """A body and a linear output, which at first predicts `bias` for every row."""

    def __init__(self, settings: Net, channels: int, bias: float = 0.0) -> None:
        super().__init__()
        self.register_buffer("channels", torch.tensor(channels))  # `load` needs it to rebuild.
        self.body, width = settings.build(channels)
        self.output = nn.Linear(width, 1)
        nn.init.zeros_(self.output.weight)
        nn.init.constant_(self.output.bias, bias)

    def forward(self, windows: Tensor) -> Tensor:
        return self.output(self.body(windows)).squeeze(1)


def _tensors(rows: Rows) -> tuple[Tensor, Tensor]:
    target = torch.from_numpy(rows.target).float()
    return torch.from_numpy(rows.windows).to(device()), target.to(device())

"""The training loop, prediction and weights file that every network shares."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar, Literal

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from app.forecasting.models.base import Files, Model, ModelSettings
from app.forecasting.models.nets.device import device
from app.forecasting.rows import Rows
from app.forecasting.series import Floats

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
        with _cpu_settings(), torch.random.fork_rng(gpus):
            torch.manual_seed(self.seed)
            windows, target = _tensors(rows)
            best_constant = target.mean() if self.loss == "mse" else target.median()
            self._network = _Network(self, windows.shape[2], float(best_constant)).to(device())
            self._best_epoch = self.epochs
            epochs = self._train(windows, target)
            if validation:
                self._stop_early(epochs, *_tensors(validation))
            else:
                list(epochs)

    def predict(self, rows: Rows) -> Floats:
        with _cpu_settings():
            return self._predict(torch.from_numpy(rows.windows)).cpu().double().numpy()

    def chosen(self) -> ModelSettings:
        return {"epochs": self._best_epoch}

    def save(self) -> Files:
        return {WEIGHTS_FILE: safetensors.torch.save(self._weights())}

    def load(self, files: Files) -> None:
        weights = safetensors.torch.load(files[WEIGHTS_FILE])
        self._network = _Network(self, int(weights["channels"]))
        self._network.load_state_dict(weights)
        self._network.to(device())
        self._best_epoch = self.epochs

    def _train(self, windows: Tensor, target: Tensor) -> Iterator[int]:
        """Train for one epoch at a time, and yield its number."""
        optimiser = torch.optim.AdamW(
            self._network.parameters(),
            self.learning_rate,
            weight_decay=self.weight_decay,
            fused=True,
        )
        size = self.batch_size or min(max(32, len(target) // 8), 512)
        for epoch in range(1, self.epochs + 1):
            self._network.train()
            for batch in torch.randperm(len(target)).to(target.device).split(size):
                predictions = self._network(windows.index_select(0, batch))
                LOSSES[self.loss](predictions, target[batch]).backward()
                optimiser.step()
                optimiser.zero_grad()
            yield epoch

    def _stop_early(self, epochs: Iterator[int], windows: Tensor, target: Tensor) -> None:
        best_error, best_weights = math.inf, self._weights()
        for epoch in epochs:
            error = float(LOSSES[self.loss](self._predict(windows), target))
            if error < best_error or epoch == 1:
                best_error, best_weights, self._best_epoch = error, self._weights(), epoch
            elif epoch - self._best_epoch >= self.patience:
                break
        self._network.load_state_dict(best_weights)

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


@contextmanager
def _cpu_settings() -> Iterator[None]:
    # Freeing one large block makes glibc reuse smaller ones, instead of mapping each batch anew.
    torch.empty(30 << 20, dtype=torch.uint8)
    torch.set_num_threads(1)  # Workers already fill the cores, and one thread is reproducible.
    torch.set_flush_denormal(True)  # Vanishing gradients become denormal numbers, which are slow.
    try:
        yield
    finally:
        torch.set_flush_denormal(False)

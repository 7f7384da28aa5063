"""The training loop, prediction and weights file that every network shares."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Literal

import safetensors.torch
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn
from torch.nn import functional

from app.forecasting.arrays import Floats
from app.forecasting.data.rows import Rows
from app.forecasting.models.base import Files, Model, ModelSettings
from app.forecasting.models.nets.device import device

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
    """By default 32 to 512, so that a long series takes larger steps before it takes more."""
    learning_rate: float = 5e-3
    weight_decay: float = 0.1
    dropout: float = 0.1

    stops_early: ClassVar[bool] = True

    @abstractmethod
    def build(self, channels: int) -> tuple[nn.Module, int]:
        """A module from (rows, steps, channels) to (rows, width), and that width."""

    def fit(self, rows: Rows, validation: Rows | None = None) -> None:
        # Left to itself, `fork_rng` would start every GPU, even one that cannot be used.
        gpus = [] if device() == "cpu" else [device()]
        with _one_fast_thread(), torch.random.fork_rng(gpus):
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
        with _one_fast_thread():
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
        optimiser = Adam(self._network, self.learning_rate, self.weight_decay)
        size = self.batch_size or min(max(32, len(target) // 8), 512)
        for epoch in range(1, self.epochs + 1):
            self._network.train()
            for batch in torch.randperm(len(target)).to(target.device).split(size):
                predictions = self._network(windows.index_select(0, batch))
                optimiser.step(LOSSES[self.loss](predictions, target[batch]))
            yield epoch

    def _stop_early(self, epochs: Iterator[int], windows: Tensor, target: Tensor) -> None:
        least, best = math.inf, self._weights()
        for epoch in epochs:
            error = float(LOSSES[self.loss](self._predict(windows), target))
            if error < least or epoch == 1:
                least, best, self._best_epoch = error, self._weights(), epoch
            elif epoch - self._best_epoch >= self.patience:
                break
        self._network.load_state_dict(best)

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
    """A body and a linear output, which starts at `start` for every row."""

    def __init__(self, settings: Net, channels: int, start: float = 0.0) -> None:
        super().__init__()
        self.register_buffer("channels", torch.tensor(channels))  # `load` needs it to rebuild.
        self.body, width = settings.build(channels)
        self.output = nn.Linear(width, 1)
        nn.init.zeros_(self.output.weight)
        nn.init.constant_(self.output.bias, start)

    def forward(self, windows: Tensor) -> Tensor:
        return self.output(self.body(windows)).squeeze(1)


class Adam:
    """torch's fused AdamW kernel, called directly.

    `torch.optim` would import torch's compiler, and its bookkeeping outweighs a small step.
    """

    def __init__(self, network: nn.Module, learning_rate: float, weight_decay: float) -> None:
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.weights: list[Tensor] = list(network.parameters())
        self.means = [torch.zeros_like(each) for each in self.weights]
        self.squares = [torch.zeros_like(each) for each in self.weights]
        self.steps = self.weights[0].new_zeros(())

    def step(self, loss: Tensor) -> None:
        gradients = [each.contiguous() for each in torch.autograd.grad(loss, self.weights)]
        self.steps += 1
        with torch.no_grad():
            torch._fused_adamw_(
                self.weights,
                gradients,
                self.means,
                self.squares,
                [],
                [self.steps] * len(self.weights),
                lr=self.learning_rate,
                beta1=0.9,
                beta2=0.999,
                weight_decay=self.weight_decay,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )


def _tensors(rows: Rows) -> tuple[Tensor, Tensor]:
    target = torch.from_numpy(rows.target).float()
    return torch.from_numpy(rows.windows).to(device()), target.to(device())


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _one_fast_thread() -> Iterator[None]:
    """Workers already fill the cores, and one thread sums in the same order on every run."""
    # Once glibc has freed a block this large it keeps smaller ones for reuse. Otherwise every
    # batch maps its memory afresh, which doubles an LSTM's time. The block is never touched.
    torch.empty(30 << 20, dtype=torch.uint8)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Gradients fade to denormal numbers, which are slow.
    try:
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        torch.set_flush_denormal(False)

"""A temporal convolutional network (Bai, Kolter and Koltun, 2018), read at its last step."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from app.forecasting.models.nets.base import Net
from app.forecasting.models.nets.layers import dense


@dataclass(kw_only=True)
class TCN(Net):
    layers: int = 3
    """Causal convolutions with residual links. Their dilations are 1, 2, 4 and so on."""
    filters: int = 16
    kernel: int = 2
    dense: int = 0

    def build(self, channels: int) -> tuple[nn.Module, int]:
        head, width = dense(self.filters, self.dense)
        return nn.Sequential(DilatedStack(self, channels), head), width


class DilatedStack(nn.Module):
    """Computes only the steps that reach the last output.

    The next layer's dilation is double, so it reads every second step of this one. With the
    others left out, each layer is an undilated convolution of stride 2 over half as many steps.
    """

    def __init__(self, settings: TCN, channels: int) -> None:
        super().__init__()
        widths = [channels, *[settings.filters] * (settings.layers - 1)]
        self.layers = nn.ModuleList(_StridedConvolution(each, settings) for each in widths)
        self.widen = nn.Linear(channels, settings.filters)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, windows: Tensor) -> Tensor:
        values = windows.flip(1)  # Newest first, so that each stride starts at the last step.
        for depth, layer in enumerate(self.layers, 1):
            residual = values[:, :1] if depth == len(self.layers) else values[:, ::2]
            convolved = self.dropout(layer(values, residual.shape[1]).relu())
            values = (self.widen(residual) if depth == 1 else residual) + convolved
        return values[:, 0]


class _StridedConvolution(nn.Module):
    """The first `count` outputs of a convolution of stride 2, as one matrix product."""

    def __init__(self, channels: int, settings: TCN) -> None:
        super().__init__()
        self.kernel = settings.kernel
        self.taps = nn.Linear(settings.kernel * channels, settings.filters)

    def forward(self, values: Tensor, count: int) -> Tensor:
        _, steps, width = values.shape
        reach = min(self.kernel, steps)  # Any further tap would read only padding.
        padded = functional.pad(values, (0, 0, 0, 2 * (count - 1) + reach - steps)).flatten(1)
        patches = padded.unfold(1, reach * width, 2 * width).contiguous()
        return functional.linear(patches, self.taps.weight[:, : reach * width], self.taps.bias)

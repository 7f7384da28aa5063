"""A temporal convolutional network (Bai, Kolter and Koltun, 2018), read at its last step."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from app.forecasting.models.nets.base import Net
from app.forecasting.models.nets.layers import Dropout, dense, linear


@dataclass(kw_only=True)
class TCN(Net):
    layers: int = 3
    """Causal convolutions with residual links. Their dilations are 1, 2, 4 and so on."""
    filters: int = 16
    kernel: int = 2
    dense: int = 0

    def build(self, channels: int) -> tuple[nn.Module, int]:
        head, width = dense(self.filters, self.dense)
        return nn.Sequential(Dilated(self, channels), head), width


class Dilated(nn.Module):
    """Computes only the steps that reach the last output.

    The next layer's dilation is double, so it reads every second step of this one. With the
    others left out, each layer is an undilated convolution of stride 2 over half as many steps.
    """

    def __init__(self, settings: TCN, channels: int) -> None:
        super().__init__()
        self.kernel = settings.kernel
        widths = [channels, *[settings.filters] * (settings.layers - 1)]
        self.taps = nn.ModuleList(
            nn.Linear(self.kernel * each, settings.filters) for each in widths
        )
        self.widen = nn.Linear(channels, settings.filters)
        self.dropout = Dropout(settings.dropout)

    def forward(self, windows: Tensor) -> Tensor:
        values = windows.flip(1)  # Newest first, so that each stride starts at the last step.
        for depth, taps in enumerate(self.taps, 1):
            _, steps, width = values.shape
            kept = values[:, :1] if depth == len(self.taps) else values[:, ::2]
            reach = min(self.kernel, steps)  # Any further tap would read only padding.
            padding = 2 * (kept.shape[1] - 1) + reach - steps
            padded = functional.pad(values, (0, 0, 0, padding)).flatten(1)
            patches = padded.unfold(1, reach * width, 2 * width).contiguous()
            found = linear(patches, taps.weight[:, : reach * width].contiguous(), taps.bias).relu()
            values = (self.widen(kept) if depth == 1 else kept) + self.dropout(found)
        return values[:, 0]

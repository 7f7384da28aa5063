"""Where the networks run: on a GPU that works, or on the CPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import structlog
import torch
from torch.nn import functional

from app.errors import Invalid
from app.settings import from_environment

log = structlog.get_logger()


@cache
def device() -> str:
    """This process's device, by CURVECAST_DEVICE."""
    wanted = from_environment().device
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return "cpu"
    if (error := _trial_error("cuda")) is None:
        return "cuda"
    if wanted == "cuda":
        raise Invalid(
            f"CURVECAST_DEVICE is cuda, but torch cannot use a GPU ({error}). "
            "Set it to auto or cpu, or install a build of torch for this GPU."
        )
    log.warning("torch cannot use the GPU, so the networks run on the CPU", reason=error)
    return "cpu"


@contextmanager
def cpu_settings() -> Iterator[None]:
    """Set up the CPU for training or prediction."""
    # Once it has freed a large block, glibc reuses smaller ones instead of mapping new memory
    # for every batch, which would make an LSTM take 1.5 times as long.
    torch.empty(30 << 20, dtype=torch.uint8)
    torch.set_num_threads(1)  # Workers already fill the cores, and one thread is reproducible.
    torch.set_flush_denormal(True)  # Vanishing gradients become denormal numbers, which are slow.
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _trial_error(name: str) -> str | None:
    """Why a small calculation fails, if it does: an available GPU may still lack kernels."""
    try:
        ones = torch.ones(1, 2, 2, device=name)
        functional.conv1d(ones @ ones, ones).sum().item()  # Through cuBLAS and cuDNN.
    except (RuntimeError, AssertionError) as error:  # The CPU build raises the second.
        return str(error).partition("\n")[0]
    return None

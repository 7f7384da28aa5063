"""Where the networks run: on a GPU that works, or on the CPU."""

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
    if (fault := _fault("cuda")) is None:
        return "cuda"
    if wanted == "cuda":
        raise Invalid(
            f"CURVECAST_DEVICE is cuda, but torch cannot use a GPU ({fault}). "
            "Set it to auto or cpu, or install a build of torch for this GPU."
        )
    log.warning("torch cannot use the GPU, so the networks run on the CPU", reason=fault)
    return "cpu"


def _fault(name: str) -> str | None:
    """torch calls a GPU available even if it has no kernels for it: only running some tells."""
    try:
        ones = torch.ones(1, 2, 2, device=name)
        functional.conv1d(ones @ ones, ones).sum().item()  # Through cuBLAS and cuDNN.
    except (RuntimeError, AssertionError) as error:  # The CPU build raises the second.
        return str(error).partition("\n")[0]
    return None

"""How a worker says what it is for and which release it runs: through its Dask resources."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

import psutil

from app import __version__

ROLES = ("classical", "quantum")
ROSTER = "curvecast roster"
"""The topic on which the scheduler announces each worker that joins or leaves."""


@dataclass(frozen=True)
class Worker:
    address: str
    role: str
    trains: bool
    """Otherwise it serves forecasts, which then neither wait behind training nor die with it."""
    version: str = __version__

    @property
    def label(self) -> str:
        return f"{self.role} {'train' if self.trains else 'serve'}"

    @property
    def is_here(self) -> bool:
        own = {each.address for card in psutil.net_if_addrs().values() for each in card}
        return urlsplit(self.address).hostname in own

    @property
    def resources(self) -> dict[str, int]:
        return {f"curvecast {self.version} {self.label}": 1}

    @classmethod
    def of(cls, address: str, resources: Mapping[str, float]) -> Self:
        for name in resources:
            match name.split():
                case ["curvecast", version, role, duty]:
                    return cls(address, role, duty == "train", version)
        return cls(address, "unknown", False, "unknown")

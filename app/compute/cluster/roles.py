"""A worker's role and version, which it advertises as a Dask resource."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

import psutil

from app import __version__

MEMBERSHIP_TOPIC = "curvecast roster"
"""The scheduler logs an event under this topic whenever a worker joins or leaves."""


@dataclass(frozen=True)
class Worker:
    address: str
    role: str
    trains: bool
    """False for a worker that serves forecasts, so that training cannot delay or kill them."""
    version: str = __version__

    @property
    def label(self) -> str:
        return f"{self.role} {'train' if self.trains else 'serve'}"

    @property
    def is_on_this_host(self) -> bool:
        local = {each.address for nic in psutil.net_if_addrs().values() for each in nic}
        return urlsplit(self.address).hostname in local

    @property
    def resources(self) -> dict[str, int]:
        return {f"curvecast {self.version} {self.label}": 1}

    @classmethod
    def from_resources(cls, address: str, resources: Mapping[str, float]) -> Self:
        for name in resources:
            match name.split():
                case ["curvecast", version, role, mode]:
                    return cls(address, role, mode == "train", version)
        return cls(address, "unknown", False, "unknown")

"""Trained models on disk: one folder each, named by the checksum of its manifest."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from app.errors import Invalid

FORMAT = 1
"""Raise it when features or weights change meaning: older artifacts are then retrained."""
MANIFEST = "manifest.json"
DRAFT = ".writing-"
ABANDONED_SECONDS = 3600


class Unusable(Exception):
    """The artifact is missing, damaged or outdated."""


@dataclass(frozen=True)
class Artifact:
    manifest: Mapping[str, Any]
    files: Mapping[str, bytes]


class Artifacts:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def prepare(self) -> None:
        """Fail now if nothing could be stored, and clear the drafts that a killed server left."""
        with suppress(OSError):
            self.root.mkdir(parents=True, exist_ok=True)
        if not (self.root.is_dir() and os.access(self.root, os.W_OK)):
            raise Invalid(f"Cannot write to {self.root}. Set CURVECAST_MODELS_STORE to a folder.")
        for draft in self.root.glob(f"{DRAFT}*"):
            with suppress(OSError):  # Another replica may be writing or clearing it.
                if draft.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                    shutil.rmtree(draft)

    def write(self, artifact: Artifact) -> str:
        """Call it in a write transaction, so that nobody is removing the same folder."""
        digests = {name: _digest(data) for name, data in artifact.files.items()}
        described = {"format": FORMAT, **artifact.manifest, "files": digests}
        return self._place(json.dumps(described, indent=2, sort_keys=True).encode(), artifact.files)

    def copy_from(self, source: "Artifacts", checksum: str) -> None:
        self._place(source._verified(checksum, MANIFEST, checksum), source.read(checksum).files)

    def read(self, checksum: str) -> Artifact:
        manifest = json.loads(self._verified(checksum, MANIFEST, checksum))
        if manifest["format"] != FORMAT:
            raise Unusable(f"has format {manifest['format']}, not {FORMAT}")
        files = manifest["files"].items()
        return Artifact(
            manifest, {name: self._verified(checksum, name, sum) for name, sum in files}
        )

    def remove(self, checksum: str) -> None:
        shutil.rmtree(self.root / checksum, ignore_errors=True)

    def _place(self, manifest: bytes, files: Mapping[str, bytes]) -> str:
        checksum = _digest(manifest)
        with suppress(Unusable):  # A sound copy stays, since a forecast may be reading it.
            self.read(checksum)
            return checksum
        self.root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.root, prefix=DRAFT) as scratch:
            draft = Path(scratch, checksum)
            draft.mkdir()
            for name, data in {**files, MANIFEST: manifest}.items():
                (draft / Path(name).name).write_bytes(data)
            # No fsync: a folder torn by a power cut fails its checksums, and is retrained.
            self.remove(checksum)
            draft.rename(self.root / checksum)
        return checksum

    def _verified(self, checksum: str, name: str, digest: str) -> bytes:
        try:
            data = (self.root / checksum / Path(name).name).read_bytes()
        except OSError as error:
            raise Unusable("is missing") from error
        if _digest(data) != digest:
            raise Unusable("is damaged")
        return data


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()

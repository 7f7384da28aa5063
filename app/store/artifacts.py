"""Trained models on disk: one folder each, named by the checksum of its manifest."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

FORMAT = 1
"""Raise it when features or weights change meaning: older artifacts are then retrained."""
MANIFEST = "manifest.json"


class Unusable(Exception):
    """The artifact is missing, damaged or outdated."""


@dataclass(frozen=True)
class Artifact:
    manifest: Mapping[str, Any]
    files: Mapping[str, bytes]


class Artifacts:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def write(self, artifact: Artifact) -> str:
        """Call it in a write transaction, so that nobody is removing the same folder."""
        digests = {name: _digest(data) for name, data in artifact.files.items()}
        described = {"format": FORMAT, **artifact.manifest, "files": digests}
        manifest = json.dumps(described, indent=2, sort_keys=True).encode()
        checksum = _digest(manifest)
        self.root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.root, prefix=".writing-") as scratch:
            draft = Path(scratch, checksum)
            draft.mkdir()
            for name, data in {**artifact.files, MANIFEST: manifest}.items():
                (draft / Path(name).name).write_bytes(data)
            # No fsync: a folder torn by a power cut fails its checksums, and is retrained.
            self.remove(checksum)
            draft.rename(self.root / checksum)
        return checksum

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

"""What a slow scan found, so that a restart need not repeat it. Any file may be deleted."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from hermes_watch.store.drafts import replacing


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, source: Path, data: bytes) -> None:
        """Without room for it, the source is merely scanned again."""
        with suppress(OSError), replacing(self._path(source)) as file:
            file.write(data)

    def load(self, source: Path) -> bytes:
        with suppress(OSError):
            return self._path(source).read_bytes()
        return b""

    def _path(self, source: Path) -> Path:
        return self._folder / hashlib.sha256(os.fsencode(source)).hexdigest()[:32]

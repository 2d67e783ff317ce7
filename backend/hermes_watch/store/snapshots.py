"""What a slow scan found, so that a restart need not repeat it. Any file may be deleted."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from hermes_watch.store.database import open_private


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, source: Path, data: bytes) -> None:
        """Without room for it, the source is merely scanned again."""
        with suppress(OSError):
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                with open(draft := Path(scratch, "draft"), "wb", opener=open_private) as file:
                    file.write(data)
                draft.replace(self._path(source))

    def load(self, source: Path) -> bytes:
        with suppress(OSError):
            return self._path(source).read_bytes()
        return b""

    def _path(self, source: Path) -> Path:
        return self._folder / hashlib.sha256(os.fsencode(source)).hexdigest()[:32]

"""What was slow to work out from a source, kept for a restart. Any file may be deleted."""

import hashlib
import os
from array import array
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from hermes_watch.core.private_files import replacing


class DiskCache:
    """A folder with one file for each source."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, source: Path) -> Path:
        return self._folder / hashlib.sha256(os.fsencode(source)).hexdigest()[:32]

    def save(self, source: Path, *chunks: "bytes | array[Any]") -> None:
        """Without room for it, the work is merely done again when it is next needed."""
        with suppress(OSError), replacing(self.path(source)) as file:
            file.writelines(chunks)

    def load(self, source: Path) -> bytes:
        """Empty where there is none."""
        with suppress(OSError):
            return self.path(source).read_bytes()
        return b""

    def keep_only(self, sources: Iterable[Path]) -> None:
        wanted = set(map(self.path, sources))
        with suppress(OSError):
            for path in set(self._folder.iterdir()) - wanted:
                path.unlink()

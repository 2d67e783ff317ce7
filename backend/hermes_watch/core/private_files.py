"""Files that only their owner can read, some of them replaced whole or not at all."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hermes_watch.units import HOUR_S

_SUFFIX = ".draft"
_ABANDONED_AFTER_S = HOUR_S


def open_private(path: str, flags: int) -> int:
    """An opener for `open`."""
    return os.open(path, flags, 0o600)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A private draft that takes the place of `path`. A failure gives its room on the disk back."""
    for folder in path.parent.parent, path.parent:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _remove_abandoned(path.parent)
    descriptor, draft = tempfile.mkstemp(_SUFFIX, dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            yield file
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _remove_abandoned(folder: Path) -> None:
    """By a kill. A recent one may be another instance's."""
    for draft in folder.glob(f"*{_SUFFIX}"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S:
                draft.unlink()

"""Finished traces in parsed form: a line of JSON, then raw arrays. Any file may be deleted."""

import hashlib
import os
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from hermes_watch.store.drafts import replacing


class ParsedTraces:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, trace: Path, header: bytes, arrays: "Sequence[array[Any]]") -> None:
        """Without room for it, the trace is merely parsed again when it is next needed."""
        with suppress(OSError), replacing(self._folder / _name(trace)) as file:
            file.write(header + b"\n")
            file.writelines(arrays)

    @contextmanager
    def open(self, trace: Path) -> Iterator[tuple[bytes, BinaryIO]]:
        """The header, and the file at its first array."""
        with (self._folder / _name(trace)).open("rb") as file:
            yield file.readline(), file

    def keep_only(self, traces: Iterable[Path]) -> None:
        wanted = set(map(_name, traces))
        with suppress(OSError):
            for name in set(os.listdir(self._folder)) - wanted:
                (self._folder / name).unlink()


def _name(trace: Path) -> str:
    return hashlib.sha256(os.fsencode(trace)).hexdigest()[:32]

"""Saves a parsed trace in the state folder, as one line of JSON followed by its raw arrays."""

import hashlib
import mmap
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from hermes_watch import __version__
from hermes_watch.core.private_files import replacing
from hermes_watch.core.tail import Cursor
from hermes_watch.features.memwatch.series import Columns
from hermes_watch.features.memwatch.trace import Figures, Totals, Trace
from hermes_watch.features.memwatch.verdict import Judgement
from hermes_watch.hermes.files import Stamp

# Raise the number with any change to the layout of a Trace, or to a figure or a verdict.
_FORMAT = f"{__version__}/6"


@dataclass(frozen=True)
class TraceStats:
    """These facts about a trace stay in memory after its samples have been released."""

    figures: Figures | None = None
    judgement: Judgement | None = None
    bad_lines: int = 0
    out_of_order: int = 0
    ends_torn: bool = False


class _Header(msgspec.Struct, frozen=True, rename={"stats": "digest"}):
    format: str
    stamp: Stamp
    stats: TraceStats
    cursors: dict[str, Cursor]
    totals: Totals
    columns: list[str]
    sizes: list[int]
    """This is the size of each array, in bytes."""


@dataclass(frozen=True)
class SavedTrace:
    header: _Header
    _arrays: memoryview

    def columns(self) -> Columns:
        """Returns views of the mapped arrays, so that a chart copies no samples."""
        kinds: list[Any] = [each.typecode for each in Trace(columns=self.header.columns).arrays()]
        views = [raw.cast(kind) for raw, kind in zip(self._raw(), kinds, strict=True)]
        return Columns.of(views, self.header.columns)

    def trace(self) -> Trace:
        """Returns a copy in memory, to which new samples can be added."""
        trace = Trace(self.header.totals, self.header.columns)
        for column, raw in zip(trace.arrays(), self._raw(), strict=True):
            column.frombytes(raw)
        return trace

    def _raw(self) -> Iterator[memoryview]:
        end = 0
        for size in self.header.sizes:
            yield self._arrays[end : (end := end + size)]


class TraceCache:
    """This folder has a file for each parsed trace. Any of them may be deleted at any time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, source: Path) -> SavedTrace | None:
        """Maps the saved file into memory, so that only the parts in use are read from disk."""
        try:
            with self._path(source).open("rb") as file:
                header = msgspec.json.decode(file.readline(), type=_Header)
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                arrays = memoryview(mapped)[file.tell() :]
        except (OSError, ValueError, msgspec.DecodeError):
            return None
        is_whole = header.format == _FORMAT and len(arrays) == sum(header.sizes)
        return SavedTrace(header, arrays) if is_whole else None

    def save(
        self, source: Path, at: Stamp, stats: TraceStats, cursors: dict[str, Cursor], trace: Trace
    ) -> None:
        """Ignores a full disk, since the trace is then merely parsed again when it is needed."""
        arrays = trace.arrays()
        sizes = [len(each) * each.itemsize for each in arrays]
        header = _Header(_FORMAT, at, stats, cursors, trace.totals, list(trace.optional), sizes)
        with suppress(OSError), replacing(self._path(source)) as file:
            file.write(msgspec.json.encode(header) + b"\n")
            file.writelines(arrays)

    def keep_only(self, sources: Iterable[Path]) -> None:
        wanted = set(map(self._path, sources))
        with suppress(OSError):
            for path in set(self._folder.iterdir()) - wanted:
                path.unlink()

    def _path(self, source: Path) -> Path:
        return self._folder / hashlib.sha256(os.fsencode(source)).hexdigest()[:32]

"""Saves a parsed trace in the state folder, as one line of JSON followed by its raw arrays."""

import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec

from hermes_watch import __version__
from hermes_watch.core.tail import Cursor
from hermes_watch.features.memwatch.disk_cache import DiskCache
from hermes_watch.features.memwatch.series import Columns
from hermes_watch.features.memwatch.trace import Figures, Totals, Trace
from hermes_watch.features.memwatch.verdict import Judgement
from hermes_watch.hermes.files import Stamp

# Raise the number with any change to the layout of a Trace, or to a figure or a verdict.
_FORMAT = f"{__version__}/5"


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

    @classmethod
    def find(cls, cache: DiskCache, source: Path) -> Self | None:
        """Maps the saved file into memory, so that only the parts in use are read from disk."""
        try:
            with cache.path(source).open("rb") as file:
                header = msgspec.json.decode(file.readline(), type=_Header)
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                arrays = memoryview(mapped)[file.tell() :]
        except (OSError, ValueError, msgspec.DecodeError):
            return None
        is_whole = header.format == _FORMAT and len(arrays) == sum(header.sizes)
        return cls(header, arrays) if is_whole else None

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


def save_trace(
    cache: DiskCache,
    source: Path,
    stamp: Stamp,
    stats: TraceStats,
    cursors: dict[str, Cursor],
    trace: Trace,
) -> None:
    arrays = trace.arrays()
    sizes = [len(each) * each.itemsize for each in arrays]
    header = _Header(_FORMAT, stamp, stats, cursors, trace.totals, list(trace.optional), sizes)
    cache.save(source, msgspec.json.encode(header), b"\n", *arrays)

"""Memory traces: one JSON sample per line, read from a remembered offset."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, BinaryIO

import msgspec

from hermes_watch.hermes.bookmark import Bookmark
from hermes_watch.hermes.files import stat_file
from hermes_watch.hermes.home import Profile
from hermes_watch.problems import SourceError

MAX_TRACE_BYTES = 512 * 2**20
_BLOCK_BYTES = 2**18

_Amount = Annotated[float, msgspec.Meta(ge=0, lt=2**31)]


class Sample(msgspec.Struct, gc=False):
    t: Annotated[float, msgspec.Meta(ge=0, lt=10**10)]
    rss_kb: _Amount
    heap_used_kb: _Amount | None = None
    external_kb: _Amount | None = None
    mounted: _Amount | None = None
    peak_mounted: _Amount | None = None


_DECODER = msgspec.json.Decoder(Sample)


def trace_folder(profile: Profile) -> Path:
    return profile.path / "logs" / "memwatch"


def pid_of(trace_id: str) -> int | None:
    """An id is <boot>-<pid>, and <boot> has hyphens of its own."""
    found = re.fullmatch(r".+-([0-9]{1,10})", trace_id)
    return int(found[1]) if found else None


class TraceReplacedError(Exception):
    """The file no longer continues what was read from it."""


class TraceReader:
    def __init__(self, path: Path, bookmark: Bookmark | None = None) -> None:
        self.path = path
        self.bookmark = bookmark or Bookmark()

    def read_new(self) -> Iterator[list[Sample]]:
        """The samples added since the last call, in blocks."""
        found = stat_file(self.path)
        if found and found.st_size > MAX_TRACE_BYTES:
            raise SourceError("too_large", f"Is over the limit of {MAX_TRACE_BYTES >> 20} MiB.")
        try:
            with self.path.open("rb") as file:
                if not self.bookmark.resume(file):
                    raise TraceReplacedError
                yield from self._read_blocks(file)
        except FileNotFoundError:
            raise SourceError("missing", "Does not exist.") from None
        except OSError as error:
            raise SourceError.from_os(error) from None

    def _read_blocks(self, file: BinaryIO) -> Iterator[list[Sample]]:
        self.bookmark.ends_torn = False
        while block := file.read(_BLOCK_BYTES):
            block += file.readline(_BLOCK_BYTES)
            unfinished = block[block.rfind(b"\n") + 1 :]
            torn = 0 < len(unfinished) < _BLOCK_BYTES and _decode(unfinished) is None
            if torn:
                # Its writer may yet finish it.
                block = block[: -len(unfinished)]
                self.bookmark.ends_torn = bool(unfinished.strip())
            self.bookmark.advance(block)
            yield self._parse(block)
            if torn:
                return

    def _parse(self, block: bytes) -> list[Sample]:
        with suppress(msgspec.DecodeError, RecursionError, UnicodeDecodeError):
            return _DECODER.decode_lines(block)
        parsed = [_decode(line) for line in block.split(b"\n") if line.strip()]
        self.bookmark.skipped_lines += parsed.count(None)
        return [sample for sample in parsed if sample]


def _decode(line: bytes) -> Sample | None:
    try:
        return _DECODER.decode(line.removeprefix(BOM_UTF8))
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        return None

"""Follows a file that grows by lines, through rotation and truncation."""

import hashlib
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import list_folder, stat_file
from hermes_watch.hermes.secret_files import refuse_link_to_secret
from hermes_watch.hermes.shared_open import open_shared

_BLOCK_BYTES = 2**15
_HEAD_BYTES, _CHECKED_BYTES = 200, 256


class Cursor(NamedTuple):
    """How far a file has been read, and a checksum of the bytes just before that place."""

    offset: int = 0
    checksum: int = 0


@dataclass
class Tail:
    path: Path
    cursors: dict[str, Cursor] = field(default_factory=dict)
    """By the id of each file. This is all that must be saved to go on after a restart."""
    is_log: bool = False
    """A log is followed together with its rotated copies."""
    max_line_bytes: int = 2**19
    """A longer line is given in pieces, so that one with no end cannot fill the memory."""
    failure: SourceError | None = None
    """Why a file could not be opened. The other copies of a log are still followed."""

    @contextmanager
    def open(self) -> Iterator[list["FollowedFile"]]:
        """The files that exist, the oldest first. One that was replaced or cut starts at 0."""
        files, self.failure = [], None
        with ExitStack() as stack:
            # A writer only ever moves to a newer file. Taking the sizes newest first therefore
            # never gives a line without the lines that were written before it.
            for path in map(Path, rotated_copies(self.path)[::-1]) if self.is_log else [self.path]:
                try:
                    if found := stat_file(path):
                        refuse_link_to_secret(path, found, ".log" * (self.path.suffix == ".log"))
                        with suppress(FileNotFoundError), _reporting_os_errors():
                            files.append(FollowedFile(self, stack.enter_context(open_shared(path))))
                except SourceError as error:
                    self.failure = error
            if not self.failure:
                self.cursors = {file.id: file.cursor for file in files if file.cursor.offset}
            with _reporting_os_errors():
                # A rotation at this very moment can show one file under two names.
                yield list({file.id: file for file in reversed(files)}.values())

    @contextmanager
    def open_one(self, max_bytes: int) -> Iterator["FollowedFile"]:
        """For a file that is not rotated. Raises SourceError where it cannot be read."""
        with self.open() as files:
            if not files:
                raise self.failure or SourceError("missing", "Does not exist.")
            if files[0].size > max_bytes:
                raise SourceError("too_large", f"Is over the limit of {max_bytes >> 20} MiB.")
            yield files[0]


class FollowedFile:
    def __init__(self, tail: Tail, file: BinaryIO) -> None:
        self._tail, self._file = tail, file
        found = os.fstat(file.fileno())
        # A rename keeps the inode, and a new file that reuses an inode has another first line.
        identity = found.st_ino, file.readline(_HEAD_BYTES)
        self.id = hashlib.blake2b(repr(identity).encode(), digest_size=4).hexdigest()
        self.size = found.st_size
        saved = tail.cursors.get(self.id, Cursor())
        self.cursor = saved if self._cursor_at(saved.offset) == saved else Cursor()
        self.ends_torn = False
        """Whether the last line is unfinished. Its writer may yet finish it."""

    def blocks(
        self, is_complete: Callable[[bytes], bool] = lambda line: False
    ) -> Iterator[tuple[int, bytes]]:
        """The new lines in blocks, each with its offset. Taking a block moves the cursor past it.

        A last line with no line ending is held back, unless `is_complete` accepts it.
        """
        while (offset := self.cursor.offset) < self.size:
            block = self.read(offset, min(_BLOCK_BYTES, self.size - offset))
            if not block.endswith(b"\n"):
                block += self._file.readline(self._tail.max_line_bytes)
            rest = block[block.rfind(b"\n") + 1 :]
            if 0 < len(rest) < self._tail.max_line_bytes and not is_complete(rest):
                block, self.ends_torn = block[: -len(rest)], bool(rest.strip())
            if not block:
                return
            self.cursor = self._tail.cursors[self.id] = self._cursor_at(offset + len(block))
            yield offset, block

    def read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def _cursor_at(self, offset: int) -> Cursor:
        size = min(offset, _CHECKED_BYTES)
        return Cursor(offset, zlib.crc32(self.read(offset - size, size)))


@contextmanager
def _reporting_os_errors() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except OSError as error:
        raise SourceError.from_os(error) from None


def rotated_copies(path: Path) -> list[str]:
    """The paths of a log's files that exist, oldest first."""
    pattern = re.compile(rf"{re.escape(path.name)}(?:\.(\d+))?")
    found = ((pattern.fullmatch(e.name), e.path) for e in list_folder(os.path.dirname(path)))
    return [each for _, each in sorted((-int(name[1] or 0), each) for name, each in found if name)]

"""Reads agent.log and its rotated copies from remembered offsets."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from hermes_watch.hermes.files import list_folder, stat_file
from hermes_watch.hermes.secret_files import refuse_link_to_secret
from hermes_watch.problems import SourceError

MAX_BYTES_PER_FILE = 64 * 2**20
_BLOCK_BYTES = 2**18
_HEAD_BYTES = 200

# A rename keeps the inode, and a new file that reuses one has another first line.
Identity = tuple[int, bytes]


class LogFollower:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets: dict[Identity, int] = {}

    def lost_its_place(self) -> bool:
        """Whether a file that was read has since been deleted or cut short."""
        sizes = {identity: size for _, identity, size in open_logs(self._path)}
        return any(sizes.get(identity, 0) < offset for identity, offset in self._offsets.items())

    def skip_to_last(self, kept_bytes: int) -> None:
        for _, identity, size in reversed(list(open_logs(self._path))):
            self._offsets[identity], kept_bytes = (
                max(size - kept_bytes, 0),
                max(kept_bytes - size, 0),
            )

    def new_lines(self) -> Iterator[str]:
        """Oldest first. An unfinished last line waits for its end."""
        for file, identity, size in open_logs(self._path):
            offset = self._offsets.get(identity, max(size - MAX_BYTES_PER_FILE, 0))
            while offset < size:
                file.seek(offset)
                block = file.read(_BLOCK_BYTES)
                end = block.rfind(b"\n") + 1
                if not end and len(block) < _BLOCK_BYTES:
                    break
                yield from block[:end].decode(errors="replace").split("\n")
                self._offsets[identity] = offset = offset + (end or len(block))


def rotated_copies(path: Path) -> list[Path]:
    """A log's files that exist, oldest first."""
    pattern = re.compile(rf"{re.escape(path.name)}(?:\.(\d+))?")
    names = filter(None, (pattern.fullmatch(entry.name) for entry in list_folder(path.parent)))
    return [path.with_name(name[0]) for name in sorted(names, key=lambda n: -int(n[1] or 0))]


def open_logs(path: Path) -> Iterator[tuple[BinaryIO, Identity, int]]:
    """Each of them with its size, open until the next is asked for."""
    for copy in rotated_copies(path):
        if found := stat_file(copy):
            refuse_link_to_secret(copy, found, ".log")
        try:
            with suppress(FileNotFoundError), copy.open("rb") as file:
                found = os.fstat(file.fileno())
                yield file, (found.st_ino, file.readline(_HEAD_BYTES)), found.st_size
        except OSError as error:
            raise SourceError.from_os(error) from None

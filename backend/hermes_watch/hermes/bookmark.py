"""Reading a file that grows by lines, from where the last read stopped."""

from dataclasses import dataclass
from typing import BinaryIO

_REMEMBERED_BYTES = 256


@dataclass
class Bookmark:
    """It is saved with a parsed trace, so a new field needs a default."""

    offset: int = 0
    last_bytes: bytes = b""
    skipped_lines: int = 0
    ends_torn: bool = False

    def resume(self, file: BinaryIO) -> bool:
        """Goes to the place. False if the file no longer continues what was read from it."""
        file.seek(self.offset - len(self.last_bytes))
        return file.read(len(self.last_bytes)) == self.last_bytes

    def advance(self, read: bytes) -> None:
        self.offset += len(read)
        self.last_bytes = (self.last_bytes + read[-_REMEMBERED_BYTES:])[-_REMEMBERED_BYTES:]

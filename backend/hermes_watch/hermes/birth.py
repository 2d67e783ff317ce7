"""Tells a file or folder from a later one that has the same name, and even the same inode."""

import ctypes
import os
import struct
import sys
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

# Python's stat has no time of birth on Linux. These numbers are from statx(2).
_STATX = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80


class Birth(NamedTuple):
    """It stays the same through a rename, a move within a file system, and a bind mount."""

    at_ns: int
    """This is 0 where the file system does not record it."""
    inode: int


def birth_of(path: Path) -> Birth | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    at_ns = int(getattr(found, "st_birthtime", 0) * 10**9)
    return Birth(at_ns or _birth_on_linux(path, found.st_ino, found.st_ctime_ns), found.st_ino)


@lru_cache(maxsize=256)
def _birth_on_linux(path: Path, _inode: int, _changed_ns: int) -> int:
    """This is asked before every reading, and a later file would differ in the last arguments."""
    result = ctypes.create_string_buffer(_STATX_BYTES)
    has_answer = _STATX and not _STATX(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, result)
    if has_answer and struct.unpack_from("I", result)[0] & _STATX_BTIME:
        seconds, nanoseconds = struct.unpack_from("qI", result, _BTIME_OFFSET)
        return int(seconds * 10**9 + nanoseconds)
    return 0

"""Opens Hermes's files so that it can still rename or delete them, as in rotating a log.

On Windows, `open` does not grant that. Even with it, `os.replace` onto a file fails for as long as
anybody has that file open, so read at once and close.
"""

import ctypes
import os
import sys
from pathlib import Path
from typing import BinaryIO

_GENERIC_READ = 0x80000000
_SHARE_READ, _SHARE_WRITE, _SHARE_DELETE = 1, 2, 4
_OPEN_EXISTING, _NORMAL = 3, 0x80


def open_shared(path: Path) -> BinaryIO:
    if sys.platform == "win32":
        import msvcrt
        from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID

        # Before Python 3.13, _winapi.CreateFile garbles a path that is not ASCII.
        create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        create.argtypes = LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE
        create.restype = HANDLE
        shares = _SHARE_READ | _SHARE_WRITE | _SHARE_DELETE
        handle = create(str(path), _GENERIC_READ, shares, None, _OPEN_EXISTING, _NORMAL, None)
        if handle == HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return open(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT), "rb")
    return path.open("rb")


def read_shared(path: Path) -> bytes:
    with open_shared(path) as file:
        return file.read()

"""Reads a process's identity and its usage, which are asked of many processes every second.

psutil takes several times as long over them as Linux does, so there /proc is read directly.
"""

import mmap
import os
import sys
from typing import NamedTuple

import psutil

_HAS_PROC = sys.platform == "linux"
if sys.platform == "linux":
    _TICKS_PER_S = os.sysconf("SC_CLK_TCK")
else:
    _TICKS_PER_S = 0
# These are fields of /proc/<pid>/stat, counted from the one after the program's name.
_PARENT, _USER_TICKS, _SYSTEM_TICKS, _THREADS, _START_TICKS = 1, 11, 12, 17, 19
_MOST_BYTES = 4096


class ProcessInfo(NamedTuple):
    start: float
    """The unit differs between systems, so this serves only to put processes in order."""
    pid: int
    parent_pid: int
    argv: list[str]
    """A very long command line is cut short."""


class ProcessUsage(NamedTuple):
    rss_kb: int
    cpu_s: float
    threads: int | None = None


def process_info(pid: int) -> ProcessInfo | None:
    """Returns None for a process that has gone, is closed to us or is the kernel's."""
    try:
        if _HAS_PROC:
            if not (line := os.fsdecode(_read(pid, "cmdline")).rstrip("\0")):
                return None
            fields = _stat(pid)
            # A program that sets its own title separates the words with spaces.
            argv = line.split("\0" if "\0" in line else " ")
            return ProcessInfo(int(fields[_START_TICKS]), pid, int(fields[_PARENT]), argv)
        process = psutil.Process(pid)
        with process.oneshot():
            argv = process.cmdline()
            return ProcessInfo(process.create_time(), pid, process.ppid(), argv) if argv else None
    except (OSError, IndexError, psutil.Error):
        return None


class UsageReader:
    """Follows one process, and no other that later has its PID."""

    def __init__(self, process: psutil.Process) -> None:
        self._process = process
        self._start: bytes | None = None

    def read(self) -> ProcessUsage | None:
        """Returns None once the process has exited, or is a zombie and so has no pages."""
        try:
            usage = self._from_proc() if _HAS_PROC else self._from_psutil()
        except (OSError, IndexError, psutil.Error):
            return None
        return usage if usage and usage.rss_kb else None

    def _from_proc(self) -> ProcessUsage | None:
        # Identity is checked last, so that it covers the reading.
        pages, fields = _read(self._process.pid, "statm").split()[1], _stat(self._process.pid)
        if self._start is None and self._process.is_running():
            self._start = fields[_START_TICKS]
        if fields[_START_TICKS] != self._start:
            return None
        ticks = int(fields[_USER_TICKS]) + int(fields[_SYSTEM_TICKS])
        rss_kb = int(pages) * mmap.PAGESIZE // 1024
        return ProcessUsage(rss_kb, ticks / _TICKS_PER_S, int(fields[_THREADS]))

    def _from_psutil(self) -> ProcessUsage | None:
        with self._process.oneshot():
            rss, used = self._process.memory_info().rss, self._process.cpu_times()
            threads = self._process.num_threads()
        return (
            ProcessUsage(rss // 1024, used.user + used.system, threads)
            if self._process.is_running()
            else None
        )


def _stat(pid: int) -> list[bytes]:
    # The name is in brackets, and can hold brackets and spaces itself.
    return _read(pid, "stat").rpartition(b")")[2].split(None, _START_TICKS + 1)


def _read(pid: int, name: str) -> bytes:
    descriptor = os.open(f"/proc/{pid}/{name}", os.O_RDONLY)
    try:
        return os.read(descriptor, _MOST_BYTES)
    finally:
        os.close(descriptor)

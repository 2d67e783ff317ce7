"""Measures what a process uses besides memory."""

import sys
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress

import psutil

from hermes_watch.hermes.processes.finder import HomeProcess
from hermes_watch.hermes.processes.table import ProcessUsage

_READINGS = 6


class CpuMeter:
    """This measures CPU use over the last few readings, in percent of one core."""

    def __init__(self) -> None:
        self._readings: dict[HomeProcess, deque[tuple[float, float]]] = {}

    def note(self, usages: Mapping[HomeProcess, ProcessUsage]) -> None:
        now = time.monotonic()
        self._readings = {p: self._readings.get(p) or deque(maxlen=_READINGS) for p in usages}
        for found, usage in usages.items():
            self._readings[found].append((now, usage.cpu_s))

    def percent(self, found: HomeProcess) -> float | None:
        readings = self._readings.get(found)
        if not readings or len(readings) < 2:
            return None
        (began, used_before), (ended, used) = readings[0], readings[-1]
        return 100 * (used - used_before) / (ended - began)


def threads(process: psutil.Process) -> int | None:
    return _if_allowed(process.num_threads)


def descriptors(process: psutil.Process) -> int | None:
    if sys.platform == "win32":
        return _if_allowed(process.num_handles)
    return _if_allowed(process.num_fds)


def descriptor_limit(pid: int) -> int | None:
    """Only Linux and FreeBSD tell another process's limit."""
    if sys.platform == "win32" or not hasattr(psutil, "RLIMIT_NOFILE"):
        return None
    soft = _if_allowed(lambda: psutil.Process(pid).rlimit(psutil.RLIMIT_NOFILE)[0])
    return soft if soft and soft > 0 else None


def parent_pid(process: psutil.Process) -> int | None:
    """Returns 1 for an orphan, even on Windows, which does not give it a new parent."""
    pid = _if_allowed(process.ppid)
    return 1 if psutil.WINDOWS and pid and not psutil.pid_exists(pid) else pid


def _if_allowed(ask: Callable[[], int]) -> int | None:
    with suppress(psutil.Error):
        return ask()
    return None

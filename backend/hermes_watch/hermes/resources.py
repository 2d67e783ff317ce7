"""What a process uses besides memory."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

import psutil

from hermes_watch.hermes.processes import HomeProcess

_READINGS = 6


class CpuMeter:
    """CPU use over the last few readings, in percent of one core."""

    def __init__(self) -> None:
        self._readings: dict[HomeProcess, deque[tuple[float, float]]] = {}

    def read(self, processes: Iterable[HomeProcess]) -> None:
        self._readings = {p: self._readings.get(p, deque(maxlen=_READINGS)) for p in processes}
        for found, readings in self._readings.items():
            with suppress(psutil.Error):
                used = found.process.cpu_times()
                readings.append((time.monotonic(), used.user + used.system))

    def percent(self, found: HomeProcess) -> float | None:
        readings = self._readings.get(found)
        if not readings or len(readings) < 2:
            return None
        (began, used_before), (ended, used) = readings[0], readings[-1]
        return 100 * (used - used_before) / (ended - began)


def threads(process: psutil.Process) -> int | None:
    return _if_allowed(process.num_threads)


def descriptors(process: psutil.Process) -> int | None:
    return _if_allowed(process.num_fds) if psutil.POSIX else None


def parent_pid(process: psutil.Process) -> int | None:
    return _if_allowed(process.ppid)


def _if_allowed(ask: Callable[[], int]) -> int | None:
    with suppress(psutil.Error):
        return ask()
    return None

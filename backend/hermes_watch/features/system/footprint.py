"""Measures what takes up room or time: Hermes's database, and the dashboard itself."""

import os
import time
from collections import deque
from pathlib import Path

import psutil
from pydantic import Field

from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.features.sessions import SessionTable
from hermes_watch.hermes.database import database_files
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.processes.resources import descriptors, threads

_CPU_WINDOW_S = 60
_LEAST_WINDOW_S = 5


class DatabaseSize(Model):
    size_bytes: int = Field(description="Without its WAL.")
    wal_bytes: int
    disk_free_bytes: int | None
    session_count: int | None
    schema_version: int | None


class DashboardCost(Model):
    pid: int
    started_at: Time
    rss_kb: int
    cpu_s: float = Field(description="Since it started.")
    cpu_percent: float = Field(description="Of one core, over `cpu_window_s`.")
    cpu_window_s: float = Field(
        description="About a minute while this route is being asked, and otherwise since it last "
        "was."
    )
    threads: int | None
    descriptors: int | None
    store_bytes: int


def database_size(path: Path, table: SessionTable | None) -> DatabaseSize | None:
    main, wal, _ = map(stamp, database_files(path))
    if main is None:
        return None
    try:
        free = psutil.disk_usage(os.path.realpath(path)).free
    except OSError:
        free = None
    return DatabaseSize(
        size_bytes=main.size,
        wal_bytes=wal.size if wal else 0,
        disk_free_bytes=free,
        session_count=table.session_count if table else None,
        schema_version=table.schema_version if table else None,
    )


class DashboardMeter:
    """Measures only when it is asked, so that measuring costs nothing at rest."""

    def __init__(self) -> None:
        self._readings: deque[tuple[float, float]] = deque(maxlen=_CPU_WINDOW_S // _LEAST_WINDOW_S)

    def read(self, store: Path) -> DashboardCost:
        process, now, used = psutil.Process(), time.time(), time.process_time()
        readings = [(process.create_time(), 0.0), *self._readings]
        old_enough = [r for r in readings if now - r[0] >= _LEAST_WINDOW_S] or readings
        then, used_then = next(
            (r for r in old_enough if now - r[0] <= _CPU_WINDOW_S), old_enough[-1]
        )
        if now - readings[-1][0] >= _LEAST_WINDOW_S:
            self._readings.append((now, used))
        window_s = max(now - then, 1)
        return DashboardCost(
            pid=process.pid,
            started_at=time_of(process.create_time()),
            rss_kb=process.memory_info().rss // 1024,
            cpu_s=round(used, 2),
            cpu_percent=round(100 * (used - used_then) / window_s, 1),
            cpu_window_s=round(window_s, 1),
            threads=threads(process),
            descriptors=descriptors(process),
            store_bytes=found.size if (found := stamp(store)) else 0,
        )

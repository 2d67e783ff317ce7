"""Describes the processes that a home's files name, and those that we saw before a restart."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import read_json
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.values import as_count, as_list, as_map, as_number

# Two readings of one start time differ when the clock is adjusted, on macOS by about a second.
# Hermes allows as much as this.
SAME_START_S = 2.0


@dataclass(frozen=True)
class ProcessRecord:
    pid: int | None
    start_time: float | None
    """This is in clock ticks since boot on Linux, and elsewhere in 1/100 s since 1970."""

    def is_alive(self) -> bool:
        """Requires the start time to match too, since PIDs are reused."""
        if not self.pid or self.start_time is None:
            return False
        try:
            process = psutil.Process(self.pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return False
            return abs(recorded_start_time(process) - self.start_time) <= SAME_START_S * 100
        except (psutil.Error, ValueError, OverflowError):
            return False


def recorded_start_time(process: psutil.Process) -> int:
    """Returns the start time as Hermes records it."""
    if sys.platform == "linux":
        return round((process.create_time() - psutil.boot_time()) * os.sysconf("SC_CLK_TCK"))
    return round(process.create_time() * 100)


def gateway_files(profile: Profile) -> tuple[Path, Path]:
    return profile.path / "gateway.pid", profile.path / "gateway_state.json"


def live_gateway(profile: Profile) -> ProcessRecord | None:
    """Both files survive a crash, and one can go on saying "running", so the process decides."""
    for path in gateway_files(profile):
        fields = as_map(_read_quietly(path))
        record = ProcessRecord(as_count(fields.get("pid")), as_number(fields.get("start_time")))
        if record.is_alive():
            return record
    return None


def live_background_commands(profile: Profile) -> Iterator[ProcessRecord]:
    for entry in map(as_map, as_list(_read_quietly(profile.path / "processes.json"))):
        record = ProcessRecord(as_count(entry.get("pid")), as_number(entry.get("host_start_time")))
        if entry.get("pid_scope", "host") == "host" and record.is_alive():
            yield record


def _read_quietly(path: Path) -> Any:
    """gateway.pid is briefly empty at each start; an unreadable record is just no evidence."""
    with suppress(SourceError):
        return read_json(path)
    return None


@dataclass(frozen=True)
class TraceLabel:
    pid: int
    parent_pid: int | None
    started_at: float
    role: str
    profile: str | None
    name: str
    hermes_version: str | None = None

"""Reads what a gateway wrote about itself, and whether its process can be seen."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import psutil

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import read_json_map, read_text
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.processes.commands import recognise
from hermes_watch.hermes.processes.records import ProcessRecord, gateway_files
from hermes_watch.hermes.values import as_count, as_map, as_names, as_number, as_text, as_time

# This is the time of four missed heartbeats.
SILENT_AFTER_S = 120
_START = re.compile(r"^ *([0-9]{9,10}(?:\.[0-9]+)?) *$", re.MULTILINE)


@dataclass(frozen=True)
class PlatformRecord:
    state: str | None
    error_code: str | None
    error_message: str | None
    updated_at: datetime | None
    writer_pid: int | None
    """Hermes records this after 0.19. It matters because entries carry over from earlier runs."""
    retrying_since: datetime | None = None
    """Hermes after 0.19 records this once it has been retrying for two hours."""


@dataclass(frozen=True)
class GatewayRecord:
    """This is the content of gateway_state.json or gateway.pid. Both files outlive a crash."""

    process: ProcessRecord
    program: str | None = None
    state: str | None = None
    exit_reason: str | None = None
    active_agents: int | None = None
    updated_at: datetime | None = None
    served_profiles: list[str] = field(default_factory=list)
    platforms: dict[str, PlatformRecord] = field(default_factory=dict)
    lacks_database: bool = False
    """Hermes after 0.19 reports that it cannot open state.db."""
    version: str | None = None
    """Hermes after 0.19 records the version that it started with."""

    def is_alive(self) -> bool:
        if self.process.start_time is not None:
            return self.process.is_alive()
        # Outside Linux, Hermes before 0.19 records no start time.
        with suppress(psutil.Error, ValueError, OverflowError):
            command = self.process.pid and recognise(psutil.Process(self.process.pid).cmdline())
            return bool(command and command.role in ("gateway", "cli"))
        return False

    def would_be_visible(self) -> bool:
        """Returns false under hidepid, and where the program is missing, as in a container."""
        is_installed_here = os.path.isabs(self.program or "") and os.path.exists(self.program or "")
        return is_installed_here and (not psutil.LINUX or os.path.exists("/proc/1/stat"))


def heartbeat_file(profile: Profile) -> Path:
    """Since Hermes 0.19, the gateway's event loop rewrites this file every 30 seconds."""
    return profile.path / "state" / "gateway.heartbeat"


def starts_file(profile: Profile) -> Path:
    """Since Hermes 0.19, this holds the times of at least the last 40 starts, one on each line."""
    return profile.path / "gateway-starts.log"


def read_starts(path: Path) -> list[float]:
    """Returns the oldest first."""
    return sorted(map(float, _START.findall(read_text(path) or "")))


def read_heartbeat(path: Path) -> datetime | None:
    return as_time(read_json_map(path).get("updated_at"))


def read_gateway_record(path: Path) -> GatewayRecord | None:
    if not (fields := read_json_map(path)):
        return None
    return GatewayRecord(
        ProcessRecord(as_count(fields.get("pid")), as_number(fields.get("start_time"))),
        program=next(iter(as_names(fields.get("argv"))), None),
        state=as_text(fields.get("gateway_state")),
        exit_reason=as_text(fields.get("exit_reason")),
        active_agents=as_count(fields.get("active_agents")),
        updated_at=as_time(fields.get("updated_at")),
        served_profiles=as_names(fields.get("served_profiles")),
        version=as_text(fields.get("code_version")),
        lacks_database=as_map(fields.get("session_store")).get("status")
        in ("unavailable", "retrying"),
        platforms={
            name: PlatformRecord(
                state=as_text(platform.get("state")),
                error_code=as_text(platform.get("error_code")),
                error_message=as_text(platform.get("error_message")),
                updated_at=as_time(platform.get("updated_at")),
                writer_pid=as_count(platform.get("writer_pid")),
                retrying_since=as_time(platform.get("retrying_since")),
            )
            for name, entry in as_map(fields.get("platforms")).items()
            if (platform := as_map(entry))
        },
    )


def gateway_is_alive(profile: Profile) -> bool:
    for path in gateway_files(profile):
        # An unreadable record is just no evidence.
        with suppress(SourceError):
            if (record := read_gateway_record(path)) and record.is_alive():
                return True
    return False


def beating_since(profile: Profile, now: float) -> float | None:
    """Returns when the gateway started, if its heartbeat is fresh. That shows from a container."""
    with suppress(SourceError):
        fields = read_json_map(heartbeat_file(profile))
        if (at := as_time(fields.get("updated_at"))) and now - at.timestamp() < SILENT_AFTER_S:
            return as_number(fields.get("start_time"))
    return None

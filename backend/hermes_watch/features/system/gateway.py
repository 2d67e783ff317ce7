"""Reads each profile's gateway and its platforms, and judges their state by evidence."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import psutil
from pydantic import Field

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.core.sources import Source
from hermes_watch.errors import SourceError
from hermes_watch.features.system.liveness import Evidence, GatewaySigns, Liveness, gateway_liveness
from hermes_watch.hermes.gateway import (
    GatewayRecord,
    PlatformRecord,
    beating_since,
    heartbeat_file,
    read_gateway_record,
    read_heartbeat,
)
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.processes.records import ProcessRecord, gateway_files
from hermes_watch.hermes.processes.version import running_version


class Platform(Model):
    name: str
    state: str = Field(
        description="As reported while the gateway runs; otherwise `offline` or `unknown`."
    )
    reported_state: str | None
    error_code: str | None
    error_message: str | None
    updated_at: Time | None
    retrying_since: Time | None = Field(None, description="Only newer Hermes reports this.")


class Gateway(Model):
    profile: str
    state: Liveness
    evidence: Evidence | None = Field(description="What `state` rests on.")
    reported_state: str | None = Field(
        description="What its state file says, which outlives a crash."
    )
    served_by: str | None = Field(description="The other profile whose gateway serves this one.")
    pid: int | None
    started_at: Time | None
    heartbeat_at: Time | None
    last_alive_at: Time | None = Field(
        description="For one that is not running, the last time that it wrote anything."
    )
    exit_reason: str | None
    active_agents: int | None
    hermes_version: str | None
    platforms: list[Platform]


@dataclass(frozen=True)
class GatewayReading:
    gateway: Gateway
    seen: ProcessRecord | None
    """This is the last gateway process that we saw alive."""
    lacks_database_at: float | None = None
    """The running gateway last reported at this time that it cannot open state.db."""


def _files(profile: Profile) -> list[Source]:
    return [Source(path) for path in (*gateway_files(profile), heartbeat_file(profile))]


def _sources(scope: Scope) -> list[Source]:
    return list(dict.fromkeys([*_files(scope.profile), *_files(scope.home.default_profile)]))


def _read(reading: Reading[GatewayReading]) -> GatewayReading:
    profile, root = reading.profile, reading.scope.home.default_profile
    own = _judge(reading, profile)
    if profile != root and own.gateway.state not in ("running", "unresponsive"):
        with suppress(SourceError):
            shared = read_gateway_record(gateway_files(root)[1])
            if shared and profile.name in shared.served_profiles:
                return _judge(reading, root)
    return own


def _judge(reading: Reading[GatewayReading], owner: Profile) -> GatewayReading:
    pid_file, state_file = gateway_files(owner)
    status = reading.load(state_file, read_gateway_record)
    records = [status] if status else []
    # The PID file is briefly empty at each start, so a failure to read it is no problem.
    with suppress(SourceError):
        records += filter(None, [read_gateway_record(pid_file)])
    heartbeat = reading.load(heartbeat_file(owner), read_heartbeat)
    alive = next((record for record in records if record.is_alive()), None)
    seen_before = reading.previous.seen if reading.previous else None
    seen = alive.process if alive else seen_before
    started_at, version = _start_and_version(alive)
    status = status or GatewayRecord(ProcessRecord(None, None))
    signs = GatewaySigns(
        has_run=bool(records or heartbeat or reading.problems) or os.path.exists(state_file),
        reported_state=status.state,
        reported_at=_seconds(status.updated_at),
        exit_reason=status.exit_reason,
        platform_errors=[each.error_message for each in status.platforms.values()],
        heartbeat_at=_seconds(heartbeat),
        process_alive=alive is not None,
        process_started_at=started_at,
        was_seen=bool(records) and all(record.process == seen for record in records),
        would_be_visible=any(record.would_be_visible() for record in records),
    )
    state, evidence = gateway_liveness(signs, time.time())
    is_running = state == "running"
    last_alive_at = max(filter(None, (heartbeat, status.updated_at)), default=None)
    # In another container, only its heartbeat tells which entries are from earlier runs.
    began_at = started_at or beating_since(owner, time.time())
    prefix = "" if owner == reading.profile else reading.profile.name
    gateway = Gateway(
        profile=reading.profile.name,
        state=state,
        evidence=evidence,
        reported_state=status.state,
        served_by=owner.name if prefix else None,
        pid=(alive or status).process.pid,
        started_at=time_of(started_at),
        heartbeat_at=heartbeat,
        last_alive_at=None if is_running else last_alive_at,
        exit_reason=None if is_running else status.exit_reason,
        active_agents=status.active_agents if is_running else None,
        hermes_version=(status.version if is_running else None) or version,
        platforms=[
            _platform(key.rpartition(":")[2], record, state, status.process.pid, began_at)
            for key, record in sorted(status.platforms.items())
            if key.rpartition(":")[0] == prefix
        ],
    )
    return GatewayReading(
        gateway, seen, signs.reported_at if is_running and status.lacks_database else None
    )


def _platform(
    name: str, record: PlatformRecord, gateway: Liveness, pid: int | None, started_at: float | None
) -> Platform:
    # A start time is known only to the second.
    is_older = started_at and record.updated_at and record.updated_at.timestamp() < started_at - 2
    if gateway in ("stopped", "down") or is_older or record.writer_pid not in (None, pid):
        state = "offline"
    else:
        state = (record.state if gateway == "running" else None) or "unknown"
    return Platform(
        name=name,
        state=state,
        reported_state=record.state,
        error_code=record.error_code,
        error_message=record.error_message,
        updated_at=record.updated_at,
        retrying_since=record.retrying_since,
    )


def _start_and_version(alive: GatewayRecord | None) -> tuple[float | None, str | None]:
    if alive:
        with suppress(psutil.Error):
            process = psutil.Process(alive.process.pid)
            return process.create_time(), running_version(process)
    return None, None


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None


GATEWAY = Collector("system", _sources, _read, max_age_s=3)

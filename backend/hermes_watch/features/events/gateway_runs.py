"""Puts the gateway's starts and stops, and Hermes's upgrades, on the timeline."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import msgspec

from hermes_watch.core.core import Core
from hermes_watch.core.scheduler import Job
from hermes_watch.core.wording import link
from hermes_watch.errors import SourceError
from hermes_watch.features.events.baselines import Baseline, Comparison
from hermes_watch.features.events.models import NewEvent
from hermes_watch.features.system import GATEWAY, Gateway
from hermes_watch.hermes.gateway import beating_since, read_starts, starts_file
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.processes.records import SAME_START_S

# A gateway logs its start once it has loaded, and begins its heartbeat later still.
_LOADS_WITHIN_S = 120


class _Run(msgspec.Struct):
    is_up: bool = False
    pid: int | None = None
    last_start: float = 0
    is_loading: bool = False
    """Its start has been told, and it has yet to write its state."""


class _Start(NamedTuple):
    at: float
    not_before: float | None = None


class _Sighting(NamedTuple):
    version: str
    started_at: float
    is_gateway: bool


class _Versions(msgspec.Struct):
    seen: list[str]
    """The version in use is last."""
    of_gateway: str | None


_RUN, _VERSIONS = Baseline("gateway", _Run), Baseline("versions", _Versions)


def _note(core: Core) -> None:
    now = time.time()
    for result in core.gather(GATEWAY, None).profiles:
        profile, gateway = result.profile, result.value.gateway
        if not gateway.served_by and not result.problems and gateway.state != "unknown":
            with suppress(SourceError):
                _note_run(core, profile, gateway, now)
        if sightings := sorted(_sightings(core, gateway), key=lambda each: each.started_at):
            seen = {(each.version, each.is_gateway) for each in sightings}
            _VERSIONS.compare(
                core, profile.name, seen, now, partial(_tell_versions, profile.name, sightings)
            )


def _note_run(core: Core, profile: Profile, gateway: Gateway, now: float) -> None:
    logged = [at for at in read_starts(starts_file(profile)) if at <= time.time()]
    began = gateway.started_at.timestamp() if gateway.started_at else None
    if began is None and gateway.state == "running":
        began = beating_since(profile, now)
    seen = gateway.state, gateway.pid, began, logged[-1:], gateway.last_alive_at
    _RUN.compare(core, profile.name, seen, now, partial(_tell_run, gateway, logged, began))


def _tell_run(
    gateway: Gateway, logged: Sequence[float], began: float | None, comparison: Comparison[_Run]
) -> tuple[_Run, list[NewEvent]]:
    before, is_up = comparison.before or _Run(), gateway.state in ("running", "unresponsive")
    starts = [_Start(at) for at in logged if at > before.last_start]
    if is_up and (unlogged := _unlogged_start(gateway, logged, began, comparison)):
        starts.append(unlogged)
    last_start = starts[-1].at if starts else before.last_start
    # A gateway logs its start before it writes its state, so the state can be the last one's.
    may_be_loading = not is_up and (bool(starts) or before.is_loading)
    is_loading = may_be_loading and last_start > _last_alive(gateway)
    events, was_up, page = [], before.is_up, link("system", profile=gateway.profile)
    if is_loading and was_up and len(starts) == 1:
        ending = _ending(gateway, before.last_start, comparison)
        events.append(ending._replace(at=min(ending.at, last_start)))
        was_up = False
    for at, not_before in starts:
        # Where we did not see the last one end, nothing says whether it crashed.
        message = "The gateway restarted." if was_up else "The gateway started."
        event = NewEvent("gateway_started", gateway.profile, at, message, page, "gateway")
        events.append(event._replace(facts={"restart": was_up}, not_before=not_before))
        was_up = True
    if (was_up or before.is_loading) and gateway.state in ("stopped", "down") and not is_loading:
        events.append(_ending(gateway, last_start, comparison))
    return _Run(is_up, gateway.pid, last_start, is_loading), events


def _unlogged_start(
    gateway: Gateway, logged: Sequence[float], began: float | None, comparison: Comparison[_Run]
) -> _Start | None:
    """Finds the start of a running gateway, where its file of starts has nothing new for it."""
    before = comparison.before or _Run()
    is_other_process = gateway.pid != before.pid
    if began and not any(at > began - _LOADS_WITHIN_S for at in logged):
        # A process's start moves with the clock, but in a container every gateway has one PID.
        is_new = is_other_process or not gateway.started_at or not before.is_up
        is_later = began > before.last_start + SAME_START_S
        return _Start(min(began, comparison.at)) if is_new and is_later else None
    if not (comparison.before and is_other_process) or any(at > before.last_start for at in logged):
        return None
    # With --replace, a gateway logs its start before the last one ends.
    has_told_end = not (before.is_up or before.is_loading)
    return _Start(comparison.at, comparison.not_before) if has_told_end or not logged else None


def _last_alive(gateway: Gateway) -> float:
    return gateway.last_alive_at.timestamp() if gateway.last_alive_at else 0


def _ending(gateway: Gateway, started_at: float, comparison: Comparison[_Run]) -> NewEvent:
    last_alive = _last_alive(gateway)
    is_unwatched = comparison.not_before is not None or comparison.before is None
    at, not_before = comparison.at, None
    # A gateway writes as it stops, and a heartbeat dates a crash to within 30 seconds.
    is_dated = gateway.evidence != "process" or (is_unwatched and gateway.heartbeat_at)
    if is_dated and last_alive >= started_at:
        at = min(last_alive, at) or at
    elif is_unwatched:
        not_before = min(max(comparison.not_before or 0, last_alive, started_at), at)
    page = link("system", profile=gateway.profile)
    event = NewEvent(
        "gateway_stopped", gateway.profile, at, "The gateway stopped.", page, "gateway"
    )
    if gateway.state == "down":
        message = "The gateway went down."
        event = event._replace(kind="gateway_crashed", message=message, severity="critical")
    return event._replace(not_before=not_before)


def _sightings(core: Core, gateway: Gateway) -> Iterator[_Sighting]:
    if gateway.hermes_version and gateway.started_at and not gateway.served_by:
        yield _Sighting(gateway.hermes_version, gateway.started_at.timestamp(), True)
    for process in core.processes.measured or ():
        if process.profile == gateway.profile and process.hermes_version:
            yield _Sighting(process.hermes_version, process.started_at, False)


def _tell_versions(
    profile: str, sightings: Sequence[_Sighting], comparison: Comparison[_Versions]
) -> tuple[_Versions, list[NewEvent]]:
    before = comparison.before or _Versions([], None)
    seen, of_gateway, events = list(before.seen), before.of_gateway, []
    for version, started_at, is_gateway in sightings:
        # Two installs can take turns, so only the gateway can go back to an earlier version.
        has_gone_back = is_gateway and of_gateway not in (None, version) and version != seen[-1]
        if version not in seen or has_gone_back:
            if comparison.before:
                message = f"Hermes went from {seen[-1]} to {version}."
                page, facts = link("system", profile=profile), {"previous_version": seen[-1]}
                events.append(
                    NewEvent("hermes_upgraded", profile, started_at, message, page, version, facts)
                )
            seen = [*(each for each in seen if each != version), version]
        of_gateway = version if is_gateway else of_gateway
    return _Versions(seen, of_gateway), events


NOTE_GATEWAY = Job(
    "note_gateway", _note, every_s=5, topics={"system"}, least_gap_s=0.5, start_after_s=1
)

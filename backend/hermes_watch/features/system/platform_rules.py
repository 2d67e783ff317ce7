"""A gateway that is alive and yet does not serve: it has lost a platform, or keeps restarting."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import Literal

from pydantic import Field

from hermes_watch.core.checks import (
    Amount,
    Finding,
    Kind,
    RepeatCount,
    Severity,
    identify,
    unbroken,
)
from hermes_watch.core.model import Model, Section, time_of
from hermes_watch.core.wording import counted, duration, hermes, link
from hermes_watch.features.logs import MOST_TIMES, LogHealth
from hermes_watch.features.system.gateway import Gateway, Platform
from hermes_watch.features.system.log_corrections import CUT_OFF, logged_platform
from hermes_watch.units import HOUR_S

# Hermes tries a platform again within five minutes, so a longer gap parts two outages.
_RETRY_GAP_S = 900
_DROPS_PER_HOUR = 6
_PAUSED_BY_USER = "/platform pause"
# gateway-starts.log keeps this many starts, unless it is set to keep more.
_KEPT_STARTS = 40
_RAPID_RESTART_S, _LEAST_UPTIME_S = 600, 300

PlatformFault = Literal["paused", "retrying", "disconnected", "dropping", "unavailable"]
_FAULTS: dict[PlatformFault, str] = {
    "paused": "The gateway has paused {}, so messages there get no reply.",
    "retrying": "The gateway keeps failing to connect to {}, so messages there get no reply.",
    "disconnected": "The gateway is not connected to {}, so messages there get no reply.",
    "dropping": "The gateway keeps losing its connection to {}.",
    "unavailable": "The gateway could not load {}, so messages there get no reply.",
}
_FIXES: dict[PlatformFault, str] = {
    "paused": "Fix the cause, then send /platform resume {} or restart the gateway.",
    "unavailable": "Install what it needs and set its credentials, then restart the gateway.",
}
_FIX = (
    "Check the network, its token, and that no other gateway uses that token. Then restart the "
    "gateway."
)


class PlatformFacts(Model):
    platform: str
    state: PlatformFault
    error: str | None


class RestartFacts(Model):
    starts: int
    at_least: bool = Field(description="Hermes may no longer have a record of the first of them.")
    every_s: float = Field(description="The median time between two of them.")


class PlatformLimits(Section):
    platform_minutes: Amount = 10
    gateway_starts: RepeatCount = 5
    gateway_start_minutes: Amount = 30


PLATFORM_KINDS = (
    Kind("gateway_restarting", RestartFacts, rank=15),
    Kind("platform_down", PlatformFacts, rank=25),
)


def platform_down(
    gateway: Gateway, log: LogHealth, limits: PlatformLimits, now: float
) -> Iterator[Finding]:
    is_reachable = any(each.state == "connected" for each in gateway.platforms)
    severity: Severity = "warning" if is_reachable else "critical"
    if gateway.state != "running":
        return
    yield from _unavailable(gateway, log)
    for platform in gateway.platforms:
        name, error = logged_platform(gateway, platform), platform.error_message
        since = _cut_off_since(platform, log, name) if platform.state in CUT_OFF else None
        if platform.state == "paused":
            is_meant = _PAUSED_BY_USER in (error or "")
            yield _finding(
                gateway, platform.name, "paused", "info" if is_meant else severity, since, error
            )
        elif since and now - since >= limits.platform_minutes * 60:
            is_idle = platform.state == "disconnected"
            fault: PlatformFault = "disconnected" if is_idle else "retrying"
            yield _finding(gateway, platform.name, fault, severity, since, error)
        elif platform.state in ("connected", *CUT_OFF):
            drops = log.failures("platform_connection", name, now - HOUR_S)
            if drops and drops.total >= _DROPS_PER_HOUR:
                since = min(
                    unbroken(log.times("platform_connection", name), HOUR_S / 2), default=now
                )
                yield _finding(gateway, platform.name, "dropping", "warning", since, drops.error)


def _unavailable(gateway: Gateway, log: LogHealth) -> Iterator[Finding]:
    """A platform that lacks its library or its credentials gets no entry in the state file."""
    known = {each.name for each in gateway.platforms if each.state != "offline"}
    for name in () if gateway.served_by else {*log.names("platform_adapter")} - known:
        start = log.failures("gateway_start")
        started_at = gateway.started_at.timestamp() if gateway.started_at else 0
        after = max(started_at, start.last_at if start else 0)
        if failures := log.failures("platform_adapter", name, after):
            yield _finding(
                gateway, name, "unavailable", "warning", failures.first_at, failures.error
            )


def _cut_off_since(platform: Platform, log: LogHealth, name: str) -> float | None:
    """The state file dates only the latest attempt, so the log tells when the attempts began."""
    written = [at.timestamp() for at in (platform.updated_at, platform.retrying_since) if at]
    failed = log.times("platform", name, log.successes("platform").get(name, 0))
    return min([*written, *unbroken(sorted([*failed, *written[:1]]), _RETRY_GAP_S)], default=None)


def _finding(
    gateway: Gateway, name: str, fault: PlatformFault, severity: Severity,
    since: float | None, error: str | None,
) -> Finding:  # fmt: skip
    return Finding(
        id=identify("platform_down", gateway.profile, name),
        kind="platform_down",
        severity=severity,
        profile=gateway.profile,
        subject=name,
        message=_FAULTS[fault].format(name),
        detail=error,
        facts=PlatformFacts(platform=name, state=fault, error=error),
        since=time_of(since),
        link=link("system", profile=gateway.profile),
        fix=_FIXES.get(fault, _FIX).format(name),
        command=hermes(gateway.served_by or gateway.profile, "gateway", "restart"),
    )


def gateway_restarting(
    gateway: Gateway, recorded: Sequence[float], log: LogHealth, limits: PlatformLimits, now: float
) -> Iterator[Finding]:
    """`recorded` are the starts in gateway-starts.log. Before 0.19 only the log tells of them."""
    last_alive = gateway.last_alive_at
    is_left_off = gateway.state == "stopped" and last_alive and now - last_alive.timestamp() > 60
    if gateway.served_by or is_left_off:
        return
    gap_s = limits.gateway_start_minutes * 60
    logged = log.times("gateway_start") if log.failures("gateway_start", "", now - gap_s) else []
    sources = ([at for at in recorded if at < now + 60], _KEPT_STARTS), (logged, MOST_TIMES)
    loops = [(unbroken(times, gap_s), len(times), kept) for times, kept in sources]
    starts, known, kept = max(loops, key=lambda loop: len(loop[0]))
    if len(starts) < limits.gateway_starts:
        return
    every_s = median(later - earlier for earlier, later in pairwise(starts))
    # The loop is over once the gateway has outlived several of its rounds.
    if now - starts[-1] > min(max(3 * every_s, _LEAST_UPTIME_S), gap_s):
        return
    is_cut = len(starts) == known >= kept
    yield Finding(
        id=identify("gateway_restarting", gateway.profile),
        kind="gateway_restarting",
        severity="critical" if every_s <= _RAPID_RESTART_S else "warning",
        profile=gateway.profile,
        subject="gateway",
        message="The gateway is in a restart loop: it has started "
        f"{counted(len(starts), is_cut, 'time')}, about every {duration(every_s)}.",
        facts=RestartFacts(starts=len(starts), at_least=is_cut, every_s=round(every_s, 1)),
        since=time_of(starts[0]),
        link=link("logs", q="gateway", profile=gateway.profile),
        fix="See in the log why it exits, and make sure that only one service manager runs it.",
        command=hermes(gateway.profile, "gateway", "status"),
    )

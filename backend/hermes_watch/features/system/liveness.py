"""Decides whether a gateway is running, since its state file goes on saying so after a crash."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from hermes_watch.hermes.gateway import SILENT_AFTER_S

Liveness = Literal["running", "unresponsive", "stopped", "down", "unknown", "absent"]
Evidence = Literal["process", "heartbeat", "state_file"]
# A gateway that restarts has this long to come back.
_RESTART_S = 300
_RESTART_REASON = "restart requested"
_NO_PLATFORM_REASON = "All messaging adapters disconnected"


@dataclass(frozen=True)
class GatewaySigns:
    has_run: bool = True
    reported_state: str | None = None
    reported_at: float | None = None
    exit_reason: str | None = None
    platform_errors: Collection[str | None] = ()
    heartbeat_at: float | None = None
    process_alive: bool = False
    process_started_at: float | None = None
    was_seen: bool = False
    """This is true if we saw this very process earlier, so that its absence proves an exit."""
    would_be_visible: bool = False
    """This is true if the gateway appears to have run beside us, and not in another container."""


def gateway_liveness(signs: GatewaySigns, now: float) -> tuple[Liveness, Evidence | None]:
    """Returns `stopped` for an intended exit, `down` for any other, and `unknown` without proof."""
    beat = signs.heartbeat_at
    is_silent = beat is not None and now - beat > SILENT_AFTER_S
    if signs.process_alive:
        # A heartbeat from before the process started belongs to an earlier gateway.
        if beat and is_silent and beat > (signs.process_started_at or 0):
            return "unresponsive", "heartbeat"
        return "running", "process"
    if not signs.has_run:
        return "absent", None
    is_last_word = beat is None or signs.reported_at is None or signs.reported_at >= beat
    if is_last_word and signs.reported_state in ("stopped", "startup_failed"):
        is_meant = signs.reported_state == "stopped" and not _should_be_back(signs, now)
        return "stopped" if is_meant else "down", "state_file"
    if signs.was_seen:
        return "down", "process"
    if beat is not None and not is_silent:
        return "running", "heartbeat"
    if beat is not None and now - (signs.reported_at or 0) > SILENT_AFTER_S:
        return "down", "heartbeat"
    return ("down", "process") if signs.would_be_visible else ("unknown", None)


def _should_be_back(signs: GatewaySigns, now: float) -> bool:
    """Hermes also writes `stopped` as it restarts, and when it has lost its last platform."""
    if not (reason := signs.exit_reason):
        return False
    if _RESTART_REASON in reason:
        return now - (signs.reported_at or now) > _RESTART_S
    return reason == _NO_PLATFORM_REASON or reason in signs.platform_errors

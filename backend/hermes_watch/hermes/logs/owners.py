"""Works out whose work a log event is, where its line does not say."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from hermes_watch.hermes.logs.events import REFUSED_CALL, UNREPORTED, LogEvent
from hermes_watch.units import DAY_S

# A review that has been silent this long when a turn starts has died with its process.
REVIEW_SILENCE_S = 60
# A turn that has been silent this long has ended without saying so.
TURN_SILENCE_S = DAY_S
_REVIEW_TOOL = re.compile(r"memory$|skill")
_TOOL_STARTS_WITHIN_S, _ROUNDING_S = 60, 0.02
# The log, the plugin and the database report one thing within this time of each other.
REPORTED_WITHIN_S = 5
# The log gives the length of a call or a reply in tenths of a second.
_LATENCY_ROUNDING_S = 0.06
_MOST_REQUESTS = 16


@dataclass
class Reviews:
    """Tells a background review's calls from the conversation's, whose session id they share.

    A review is a new agent, so its calls count from 1, also while the next turn is under way.
    """

    in_progress: dict[str, tuple[int, float]] = field(default_factory=dict)
    """This holds, by session, the review's calls so far and the wall time of its last line."""
    overlapped: set[str] = field(default_factory=set)
    """In these sessions a turn has started since the review did."""

    def follow(self, event: LogEvent) -> bool:
        """Takes every event in the log's order, and returns whether it belongs to a review."""
        session_id, at = event.session_id or "", event.wall_s
        if event.kind == "turn_started" and event.is_review:
            self.in_progress[session_id] = 0, at
            self.overlapped.discard(session_id)
            return True
        if session_id not in self.in_progress:
            return False
        calls, last_at = self.in_progress[session_id]
        match event.kind:
            case "turn_started" if at - last_at > REVIEW_SILENCE_S:
                self._forget(session_id)
            case "turn_started":
                self.overlapped.add(session_id)
            case "call" if event.number == calls + 1:
                self.in_progress[session_id] = calls + 1, at
                return True
            case "tool" if session_id in self.overlapped:
                began = at - (event.latency_s or 0)
                return bool(_REVIEW_TOOL.match(event.name or "")) and abs(began - last_at) < 1
            case "tool" | "attempt_failed" | "back_off":
                return session_id not in self.overlapped
            case "turn_ended" if event.number is None and session_id not in self.overlapped:
                self._forget(session_id)
                return True
            case "turn_ended" if event.number == calls:
                self._forget(session_id)
                return True
        return False

    def _forget(self, session_id: str) -> None:
        del self.in_progress[session_id]
        self.overlapped.discard(session_id)


@dataclass
class OpenTurns:
    """Follows which sessions are in a turn, which also tells whose a parallel tool is."""

    last_step: dict[str, float] = field(default_factory=dict)
    """This holds, by session, the wall time at which its last step ended."""
    last_starts: dict[str, list[tuple[str, float]]] = field(default_factory=dict)
    """This holds, by platform, the session and the wall time of the last two turns that began."""
    last_requests: list[tuple[float, str | None]] = field(default_factory=list)
    """This holds the wall time and the model of the last requests, whose lines name no session."""
    backing_off: set[str] = field(default_factory=set)
    """These sessions wait to try a call again."""

    def follow(self, event: LogEvent) -> LogEvent | None:
        """Takes every event in the log's order, and returns it with its session filled in.

        Returns None for an event that tells nothing new.
        """
        if event.kind == "reply_ready":
            return self._unreported_end(event)
        if event.kind == "stop_asked":
            return self._stopped_back_off(event)
        if event.session_id and event.kind == "back_off":
            self.backing_off.add(event.session_id)
        elif event.session_id:
            self.backing_off.discard(event.session_id)
        if event.kind == "request_sent":
            self.last_requests = [*self.last_requests, (event.wall_s, event.model)][
                -_MOST_REQUESTS:
            ]
            return None
        if event.kind in ("call", "attempt_failed") or event.name == REFUSED_CALL:
            event = event._replace(sent_wall_s=self._request_of(event))
        if event.kind == "turn_started" and event.session_id and event.name and not event.is_review:
            earlier = self.last_starts.get(event.name, [])[-1:]
            self.last_starts[event.name] = [*earlier, (event.session_id, event.wall_s)]
        if event.kind == "tool" and not event.session_id:
            return event._replace(session_id=self._starter_of(event))
        is_retry = event.kind == "attempt_failed" and event.session_id in self.last_step
        if event.session_id and (is_retry or event.kind in ("turn_started", "call", "tool")):
            self.last_step[event.session_id] = event.wall_s
        elif event.session_id and event.kind == "turn_ended" and not event.is_review:
            self.last_step.pop(event.session_id, None)
        return event

    def forget_silent(self) -> None:
        oldest = max(self.last_step.values(), default=0) - TURN_SILENCE_S
        self.last_step = {each: at for each, at in self.last_step.items() if at > oldest}
        self.backing_off &= self.last_step.keys()

    def _request_of(self, call: LogEvent) -> float | None:
        """Takes the earliest that fits, so another turn's request can never shorten a call."""
        began = call.wall_s - call.latency_s - _LATENCY_ROUNDING_S if call.latency_s else 0
        since = max(began, self.last_step.get(call.session_id or "", call.wall_s))
        fitting = (at for at, model in self.last_requests if call.model in (None, model))
        return next((at for at in fitting if since < at <= call.wall_s), None)

    def _unreported_end(self, reply: LogEvent) -> LogEvent | None:
        """A gateway's reply names no session, but ends the one turn that began since the ask."""
        asked = reply.wall_s - (reply.latency_s or 0) - _LATENCY_ROUNDING_S
        begun = [each for each, at in self.last_starts.get(reply.name or "", ()) if at >= asked]
        if not reply.number or len(begun) != 1 or self.last_step.pop(begun[0], None) is None:
            return None
        return LogEvent(
            "turn_ended", reply.wall_s, begun[0], number=reply.number, outcome=UNREPORTED
        )

    def _stopped_back_off(self, stop: LogEvent) -> LogEvent | None:
        """A turn that /stop ends in a back-off logs no end. The stop names only its platform."""
        begun = {each for each, _ in self.last_starts.get(stop.name or "", ())}
        running = begun & self.last_step.keys()
        if len(running) != 1 or (session_id := running.pop()) not in self.backing_off:
            return None
        del self.last_step[session_id]
        return LogEvent("turn_ended", stop.wall_s, session_id, outcome="interrupted")

    def _starter_of(self, tool: LogEvent) -> str | None:
        """A parallel tool runs in a thread that names no session, just after its turn's step."""
        began = tool.wall_s - (tool.latency_s or 0)
        earlier = [
            (at, session_id)
            for session_id, at in self.last_step.items()
            if -_ROUNDING_S < began - at < _TOOL_STARTS_WITHIN_S
        ]
        return max(earlier)[1] if earlier else None


class _Report(Protocol):
    @property
    def wall_s(self) -> float: ...
    @property
    def from_plugin(self) -> bool: ...


R = TypeVar("R", bound=_Report)


def once_each(
    reports: Sequence[R], subject: Callable[[R], object], merge: Callable[[R, R], R]
) -> Sequence[R]:
    """Merges each report of the log with the plugin's report of the same thing.

    The reports come in order of time. One whose subject is None is never merged. `merge` takes the
    log's report and then the plugin's.
    """
    if not any(report.from_plugin for report in reports):
        return reports
    merged: list[R] = []
    unpaired: dict[tuple[object, bool], list[int]] = {}
    for report in reports:
        about, is_plugins = subject(report), bool(report.from_plugin)
        others = unpaired.get((about, not is_plugins))
        if others and report.wall_s - merged[others[-1]].wall_s < REPORTED_WITHIN_S:
            other = merged[place := others.pop()]
            merged[place] = merge(other, report) if is_plugins else merge(report, other)
            continue
        if about is not None:
            unpaired.setdefault((about, is_plugins), []).append(len(merged))
        merged.append(report)
    return merged

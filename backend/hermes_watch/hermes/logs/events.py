"""The lines of logs/agent.log that tell of model calls, their failures, turns and compactions."""

import hashlib
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from hermes_watch.hermes.values import as_id, as_number

# A review that has been silent this long when a turn starts has died with its process.
REVIEW_SILENCE_S = 60

_RECORD = re.compile(
    r"(?P<time>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}) \w+ (?:\[(?P<session>[^\]]+)\] )?[\w.]+: "
    r"(?P<kind>API call #|conversation turn: |Turn ended|context compression (?:started|done): "
    r"|(?:\[[^\]]*\] )?(?P<failure>Non-retryable client error|API call failed after "
    r"|Invalid API response after |Context length exceeded|413 |Context compression failed after ))"
)
_CALL = re.compile(
    r"(?P<number>\d{1,9}): model=(?P<model>.*?) provider=(?P<provider>.*?) "
    r"in=(?P<prompt>\d{1,12}|\?) out=(?P<output>\d{1,12}|\?) total=\S+"
    r"(?: latency=(?P<latency>\d+(?:\.\d+)?)s)?(?: cache=(?P<read>\d{1,12})/\S+(?: \(\S+\))?)?"
    r"(?: write=(?P<write>\d{1,12}))?"
)
_REVIEW_PROMPT = re.compile(r" history=\d+ msg=['\"]Review the conversation above and ")
_COMPACTION = re.compile(r"session=(\S+) messages=(\d{1,9})(?:->(\d{1,9}))? \w*tokens=~([\d,]+)")

EventKind = Literal["call", "turn_started", "turn_ended", "compaction_started", "compaction_done"]
FAILED_ATTEMPT = "api call failed (attempt"

_FIELDS = re.compile(r" provider=(?P<provider>\S*) .*? summary=(?P<summary>.*)")
_STATUS = re.compile(r"(?:HTTP|Error code:) (\d{3})\b")
# Hermes answers these by compacting, and tries again.
_TOO_LONG = re.compile(r"context (?:length|window)|prompt is too long|HTTP 413", re.IGNORECASE)


class LogEvent(NamedTuple):
    kind: EventKind
    wall_s: float
    """This is the writer's clock, read as if it were UTC. The log does not name its zone."""
    session_id: str | None
    is_review: bool = False
    """A background review logs under the id of the conversation that it reviews."""
    number: int | None = None
    """Calls are numbered from 1 for each agent. For a turn that ended, this counts its calls."""
    model: str | None = None
    provider: str | None = None
    prompt_tokens: int | None = None
    """It includes the cache. For a compaction, it is the size before or after."""
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int | None = None
    """Hermes logs this only after 0.19."""
    latency_s: float | None = None
    prompt_is_summed: bool = False
    """A prompt that is summed over server-side tool rounds is not the size of a context."""
    digest: int | None = None
    """This hashes a call's line, so that a line that is read again is the same call."""


def parse_line(line: bytes) -> LogEvent | None:
    text = line.decode(errors="replace")
    if not (record := _RECORD.match(text)):
        return None
    try:
        at = datetime.fromisoformat(f"{record['time']}+00:00").timestamp()
    except ValueError:
        return None
    session_id, rest = record["session"] and as_id(record["session"]), text[record.end() :]
    if record["failure"]:
        return LogEvent("turn_ended", at, session_id)
    match record["kind"]:
        case "API call #":
            return _call(at, session_id, rest, line)
        case "conversation turn: ":
            return LogEvent("turn_started", at, session_id, bool(_REVIEW_PROMPT.search(rest)))
        case "Turn ended":
            calls = re.search(r" api_calls=(\d{1,9})/", rest)
            return LogEvent("turn_ended", at, session_id, number=int(calls[1]) if calls else None)
    if not (found := _COMPACTION.match(rest)):
        return None
    kind: EventKind = "compaction_done" if found[3] else "compaction_started"
    return LogEvent(
        kind, at, as_id(found[1]), prompt_tokens=_number(found[4].replace(",", "")[:12]) or 0
    )


def _call(at: float, session_id: str | None, text: str, line: bytes) -> LogEvent | None:
    if not (call := _CALL.match(text)):
        return None
    return LogEvent(
        "call",
        at,
        session_id,
        number=int(call["number"]),
        model=call["model"] or None,
        provider=None if call["provider"] in ("", "unknown") else call["provider"],
        prompt_tokens=_number(call["prompt"]),
        output_tokens=_number(call["output"]),
        cache_read_tokens=_number(call["read"]) or 0,
        cache_write_tokens=_number(call["write"]),
        latency_s=as_number(float(call["latency"])) if call["latency"] else None,
        prompt_is_summed="in_summed=" in text,
        digest=int.from_bytes(hashlib.blake2b(line.rstrip(), digest_size=8).digest(), signed=True),
    )


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isdigit() else None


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


@dataclass(frozen=True)
class ProviderError:
    at: float
    provider: str
    status: int | None
    summary: str


def parse_failed_attempt(message: str, at: float) -> ProviderError | None:
    """Returns None where the fault is not the provider's."""
    fields = _FIELDS.search(message)
    if not fields or _TOO_LONG.search(fields["summary"]):
        return None
    status = _STATUS.search(fields["summary"])
    return ProviderError(
        at, fields["provider"] or "unknown", int(status[1]) if status else None, fields["summary"]
    )

"""The lines of logs/agent.log that tell of model calls, turns and compactions."""

import re
import sys
from dataclasses import dataclass, field
from datetime import UTC, datetime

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


@dataclass(frozen=True, slots=True)
class LogEvent:
    wall_time: datetime
    """On the writer's clock, in a zone that the log does not name."""
    session_id: str | None

    @property
    def wall_s(self) -> float:
        """That time, read as if it were UTC."""
        return self.wall_time.replace(tzinfo=UTC).timestamp()


@dataclass(frozen=True, slots=True)
class ApiCall(LogEvent):
    number: int
    """Counts per agent object and restarts, so it is not a key."""
    model: str
    provider: str
    prompt_tokens: int | None
    """Includes the cache, unlike the database's input."""
    output_tokens: int | None
    cache_read_tokens: int
    cache_write_tokens: int | None
    """Hermes logs this only after 0.19."""
    latency_s: float | None
    prompt_is_summed: bool
    """Over server-side tool rounds, so it is not the size of a context."""

    @property
    def route(self) -> tuple[str | None, str | None]:
        """The model and the provider, each None where Hermes did not know it."""
        return self.model or None, None if self.provider in ("", "unknown") else self.provider


@dataclass(frozen=True, slots=True)
class TurnStarted(LogEvent):
    is_review: bool


@dataclass(frozen=True, slots=True)
class TurnEnded(LogEvent):
    api_calls: int | None
    """None for a turn that failed."""


@dataclass(frozen=True, slots=True)
class CompactionLogged(LogEvent):
    messages_before: int
    messages_after: int | None
    """None on the line that starts a compaction."""
    tokens: int
    """Before it on that line, and Hermes's rough figure for after it on the other."""


def parse_line(line: str) -> LogEvent | None:
    if not (record := _RECORD.match(line)):
        return None
    try:
        at = datetime.fromisoformat(record["time"])
    except ValueError:
        return None
    # Tens of thousands of events repeat a few names.
    session_id, rest = record["session"] and sys.intern(record["session"]), line[record.end() :]
    if record["failure"]:
        return TurnEnded(at, session_id, api_calls=None)
    match record["kind"]:
        case "API call #":
            return _api_call(at, session_id, rest)
        case "conversation turn: ":
            return TurnStarted(at, session_id, bool(_REVIEW_PROMPT.search(rest)))
        case "Turn ended":
            calls = re.search(r" api_calls=(\d{1,9})/", rest)
            return TurnEnded(at, session_id, int(calls[1]) if calls else None)
    if not (found := _COMPACTION.match(rest)):
        return None
    tokens = _number(found[4].replace(",", "")[:12]) or 0
    return CompactionLogged(at, found[1], int(found[2]), _number(found[3]), tokens)


def _api_call(at: datetime, session_id: str | None, text: str) -> ApiCall | None:
    if not (call := _CALL.match(text)):
        return None
    return ApiCall(
        at,
        session_id,
        number=int(call["number"]),
        model=sys.intern(call["model"]),
        provider=sys.intern(call["provider"]),
        prompt_tokens=_number(call["prompt"]),
        output_tokens=_number(call["output"]),
        cache_read_tokens=_number(call["read"]) or 0,
        cache_write_tokens=_number(call["write"]),
        latency_s=float(call["latency"]) if call["latency"] else None,
        prompt_is_summed="in_summed=" in text,
    )


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isdigit() else None


@dataclass
class Reviews:
    """Tells a background review's calls from the conversation's, whose session id they share.

    A review is a new agent, so its calls count from 1, also while the next turn is under way.
    """

    in_progress: dict[str, tuple[int, float]] = field(default_factory=dict)
    """By session: the review's calls so far, and the wall time of its last line in seconds."""
    overlapped: set[str] = field(default_factory=set)
    """Sessions in which a turn has started since the review did."""

    def follow(self, event: LogEvent) -> bool:
        """Takes every event in the log's order. True for a review's."""
        session_id, at = event.session_id or "", event.wall_s
        if isinstance(event, TurnStarted) and event.is_review:
            self.in_progress[session_id] = 0, at
            self.overlapped.discard(session_id)
            return True
        if session_id not in self.in_progress:
            return False
        calls, last_at = self.in_progress[session_id]
        match event:
            case TurnStarted() if at - last_at > REVIEW_SILENCE_S:
                self._forget(session_id)
            case TurnStarted():
                self.overlapped.add(session_id)
            case ApiCall(number=number) if number == calls + 1:
                self.in_progress[session_id] = number, at
                return True
            case TurnEnded(api_calls=None) if session_id not in self.overlapped:
                self._forget(session_id)
                return True
            case TurnEnded(api_calls=ended_after) if ended_after == calls:
                self._forget(session_id)
                return True
        return False

    def _forget(self, session_id: str) -> None:
        del self.in_progress[session_id]
        self.overlapped.discard(session_id)

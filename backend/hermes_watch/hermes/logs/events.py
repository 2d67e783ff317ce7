"""The lines of logs/agent.log that tell of turns, and of the calls and compactions in them."""

import hashlib
import re
import zlib
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from hermes_watch.hermes.messages.tool_messages import refusal_in
from hermes_watch.hermes.values import as_id, as_number
from hermes_watch.masking import masked_start

MOST_TEXT_CHARS = 200

_RECORD = re.compile(
    r"(?P<time>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}) \w+ (?:\[(?P<session>[^\]]+)\] )?[\w.]+: "
    r"(?P<kind>API call #|conversation turn: |Turn ended|context compression (?:started|done): "
    r"|STOP for session agent:[^:\s]{1,100}:(?P<stopped_on>\w{1,50}):"
    r"|response ready: |OpenAI client created (?=\(\w+_request, )"
    r"|API call failed \(attempt|Invalid API response \(retry|Retrying API call in "
    r"|[Tt]ool (?P<tool>\S{1,200}) (?P<ending>completed|failed|cancelled|returned error) \("
    r"|(?:\[[^\]]*\] )?(?P<failure>Non-retryable client error|API call failed after "
    r"|Invalid API response after |Context length exceeded|413 |Context compression failed after "
    r"|Context overflow \(|Output-cap error not routed|Model declined to respond))"
)
_SECONDS = re.compile(r"(\d{1,9}(?:\.\d+)?)s")
_PLATFORM = re.compile(r"platform=(\w{1,50})")
_REPLY = re.compile(r"platform=(\w{1,50}) .* time=(\d{1,9}\.\d)s api_calls=(\d{1,9})")
_PROMPT = re.compile(r" history=\d+ msg=(['\"])(.*?)(?:\.\.\.)?\1?\s*$")
# Hermes keeps adding reasons for a turn's end, so they are told apart by the words in them.
_CUT_SHORT = re.compile(r"interrupt|cancel|max_iterations|budget|halt")
_FAILED = re.compile(r"error|fail|exhausted|too_small")
_CALL = re.compile(
    r"(?P<number>\d{1,9}): model=(?P<model>.*?) provider=(?P<provider>.*?) "
    r"in=(?P<prompt>\d{1,12}|\?) out=(?P<output>\d{1,12}|\?) total=\S+"
    r"(?: latency=(?P<latency>\d+(?:\.\d+)?)s)?(?: cache=(?P<read>\d{1,12})/\S+(?: \(\S+\))?)?"
    r"(?: write=(?P<write>\d{1,12}))?"
)
# Hermes records a /btw question as a background review, so its calls are one here too.
_REVIEW_PROMPTS = "Review the conversation above and ", "The user asked a quick SIDE question"
_COMPACTION = re.compile(r"session=(\S+) messages=(\d{1,9})(?:->(\d{1,9}))? \w*tokens=~([\d,]+)")

EventKind = Literal[
    "turn_started", "turn_ended", "call", "attempt_failed", "back_off",
    "tool_started", "tool", "approval_asked", "approval_answered", "compaction_started",
    "compaction_done", "tool_sizes", "request_sent", "reply_ready", "stop_asked", "skipped",
]  # fmt: skip
"""A `skipped` event stands for a line that should have been an event, but is odd or torn."""
# Hermes logs no end for some turns. This is the outcome where the end is known in another way.
UNREPORTED = "unreported"
REFUSED_CALL = "content_filter"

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
    """This is the length of a call, a tool or a back-off, or the time limit of an approval.

    A call's includes its failed attempts.
    """
    prompt_is_summed: bool = False
    """A prompt that is summed over server-side tool rounds is not the size of a context."""
    digest: int | None = None
    """This hashes a call's line, so that a line that is read again is the same call."""
    name: str | None = None
    """This names a tool, the error of an attempt, a turn's platform, or why a turn ended."""
    outcome: str | None = None
    text: str | None = None
    """This is the masked start of a prompt, of an error, or of a command that awaits approval."""
    call_id: str | None = None
    pid: int | None = None
    """The plugin names the process of a turn. It is None where we could not see that process."""
    from_plugin: bool = False
    is_logged_again: bool = False
    """A parallel tool that fails is logged as it ends, and again when all of them have."""
    sent_wall_s: float | None = None
    """The request of a call or an attempt left at this time, after Hermes had set up a client."""


SKIPPED = LogEvent("skipped", 0, None)


def parse_line(line: bytes) -> LogEvent | None:
    text = line.decode(errors="replace")
    if not (record := _RECORD.match(text)):
        return None
    try:
        at = datetime.fromisoformat(f"{record['time']}+00:00").timestamp()
    except ValueError:
        return SKIPPED
    return _event(record, at, text[record.end() :], line) or SKIPPED


def prompt_key(prompt: str) -> int:
    """Returns the same number for a prompt and for its start as the log quotes it."""
    return zlib.crc32("".join(re.findall(r"\w", re.sub(r"\\.", "", prompt))[:20]).encode())


def _event(record: re.Match[str], at: float, rest: str, line: bytes) -> LogEvent | None:
    session_id = record["session"] and as_id(record["session"])
    if record["failure"] == "Model declined to respond":
        # The rest of the line quotes the model.
        return LogEvent("turn_ended", at, session_id, name=REFUSED_CALL, outcome="failed")
    if record["failure"]:
        error = masked_start(
            (record["failure"] + rest).partition(" | ")[0].strip(), MOST_TEXT_CHARS
        )
        return LogEvent("turn_ended", at, session_id, outcome="failed", text=error)
    if record["stopped_on"]:
        return LogEvent("stop_asked", at, None, name=record["stopped_on"])
    if record["tool"]:
        return _tool(record, at, session_id, rest)
    match record["kind"]:
        case "API call #":
            return _call(at, session_id, rest, line)
        case "conversation turn: ":
            prompt = found[2] if (found := _PROMPT.search(rest)) else ""
            is_review, prompt = prompt.startswith(_REVIEW_PROMPTS), masked_start(prompt, 100)
            platform = found[1] if (found := _PLATFORM.search(rest)) else None
            return LogEvent("turn_started", at, session_id, is_review, name=platform, text=prompt)
        case "OpenAI client created ":
            return LogEvent("request_sent", at, None, model=rest.rpartition(" model=")[2].strip())
        case "response ready: ":
            return _reply(at, rest)
        case "Turn ended":
            return _turn_end(at, session_id, rest)
        case "Retrying API call in ":
            wait = _SECONDS.match(rest)
            return LogEvent("back_off", at, session_id, latency_s=float(wait[1])) if wait else None
        case "API call failed (attempt" | "Invalid API response (retry":
            return _failed_attempt(at, session_id, rest)
    if not (found := _COMPACTION.match(rest)):
        return None
    kind: EventKind = "compaction_done" if found[3] else "compaction_started"
    return LogEvent(
        kind, at, as_id(found[1]), prompt_tokens=_number(found[4].replace(",", "")[:12]) or 0
    )


def _turn_end(at: float, session_id: str | None, text: str) -> LogEvent:
    calls = re.search(r" api_calls=(\d{1,9})/", text)
    reason = found[1] if (found := re.search(r" reason=(\w{1,100})", text)) else ""
    has_failed = _FAILED.search(reason) or "with pending tool result" in text
    is_cut_short = _CUT_SHORT.search(reason) and "error" not in reason
    outcome = "interrupted" if is_cut_short else "failed" if has_failed else "completed"
    number = int(calls[1]) if calls else None
    return LogEvent("turn_ended", at, session_id, number=number, name=reason, outcome=outcome)


def _reply(at: float, text: str) -> LogEvent | None:
    if not (found := _REPLY.match(text)):
        return None
    platform, seconds, calls = found.groups()
    return LogEvent(
        "reply_ready", at, None, number=int(calls), latency_s=float(seconds), name=platform
    )


def _failed_attempt(at: float, session_id: str | None, text: str) -> LogEvent:
    summary = (text.partition(" summary=")[2] or text.partition("): ")[2]).strip()
    status, kind = _STATUS.search(summary), re.search(r" error_type=(\w{1,100})", text)
    name = f"HTTP {status[1]}" if status else kind[1] if kind else "InvalidResponse"
    error = masked_start(summary, MOST_TEXT_CHARS)
    return LogEvent("attempt_failed", at, session_id, name=name, text=error)


def _tool(record: re.Match[str], at: float, session_id: str | None, text: str) -> LogEvent | None:
    if not (seconds := _SECONDS.match(text)):
        return None
    return LogEvent(
        "tool",
        at,
        session_id,
        latency_s=float(seconds[1]),
        name=record["tool"],
        outcome="ok" if record["ending"] == "completed" else refusal_in(text) or "error",
        is_logged_again=record["ending"] in ("failed", "cancelled"),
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
        digest=line_digest(line),
    )


def line_digest(line: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(line.rstrip(), digest_size=8).digest(), signed=True)


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isdigit() else None


@dataclass(frozen=True)
class ProviderError:
    provider: str
    status: int | None
    summary: str


def parse_failed_attempt(message: str) -> ProviderError | None:
    """Returns None for any other line, and where the fault is not the provider's."""
    fields = _FIELDS.search(message) if message.startswith("API call failed (attempt") else None
    if not fields or _TOO_LONG.search(fields["summary"]):
        return None
    status = _STATUS.search(fields["summary"])
    return ProviderError(
        fields["provider"] or "unknown", int(status[1]) if status else None, fields["summary"]
    )

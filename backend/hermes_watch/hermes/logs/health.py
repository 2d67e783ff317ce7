"""The lines of agent.log that say that a part of Hermes has failed, or that it works again."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hermes_watch.hermes.logs.events import parse_failed_attempt
from hermes_watch.hermes.logs.records import RECORD_START, record_text, wall_seconds
from hermes_watch.masking import masked_start

Part = Literal[
    "provider", "login", "saving", "opening_database", "platform", "platform_connection",
    "platform_adapter", "gateway_start", "turn_start", "mcp", "plugin", "descriptors", "disk",
]  # fmt: skip

_MOST_TEXT_CHARS, _MOST_LINE_BYTES = 1000, 4000
# Most lines are of no interest here, and this passes over them quickly.
_MAY_TELL = re.compile(
    rb",\d{3} (?:WARNING|ERROR|CRITICAL|INFO (?:\[[^\]\n]{1,200}\] )?"
    rb"(?:gateway\.run|tools\.mcp|hermes_cli\.plugins))"
)
_NAME = r"(?P<name>[\w.-]{1,100})"
_QUOTED = r"'(?P<name>[^']{1,200})'"
_PROFILE = re.compile(r"\(profile: ([\w-]{1,64})\)")
# A tool's error is about whatever the agent was doing, perhaps on another machine.
_TOOL_ERROR = re.compile(r"[Tt]ool \S+ (?:returned error|failed)")

_FAILURES: dict[Part, re.Pattern[str]] = {
    "login": re.compile(r"Primary provider (?:auth failed|rate-limited)"),
    "saving": re.compile(
        r"Session DB (?:append_message|creation|transcript append) failed"
        r"|Incremental tool-call persistence failed|Early turn-start session persistence failed"
        r"|finalize_turn: _persist_session failed"
    ),
    "opening_database": re.compile(
        r"SQLite session store not available|Failed to initialize SessionDB"
    ),
    "platform": re.compile(rf"(?:Reconnect|Fatal|✗) {_NAME}(?: failed|(?: adapter)? error|: )"),
    "platform_connection": re.compile(rf"Fatal {_NAME} adapter error"),
    "platform_adapter": re.compile(rf"No adapter (?:available )?for '?{_NAME}(?:'|\s*$)"),
    # One start is no failure, but many are.
    "gateway_start": re.compile(r"Starting Hermes Gateway"),
    "turn_start": re.compile(r"Agent error in session"),
    "mcp": re.compile(
        r"(?=Failed to connect|MCP server '[^']*'(?: failed (?:initial|after)|: attempting reviv))"
        rf"(?:Failed to connect to )?MCP server {_QUOTED}"
    ),
    "plugin": re.compile(rf"Failed to load plugin {_QUOTED}"),
    "descriptors": re.compile(r".*Too many open files"),
    "disk": re.compile(
        r".*(?:No space left on device|database or disk is full|Disk quota exceeded)"
    ),
}
_SUCCESSES: list[tuple[Part, re.Pattern[str]]] = [
    ("platform", re.compile(rf"✓ {_NAME} (?:re)?connected")),
    ("platform", re.compile(rf"inbound message: platform={_NAME}")),
    ("mcp", re.compile(rf"MCP server {_QUOTED} \(\w+\): registered")),
    ("plugin", re.compile(r"Plugin discovery complete")),
]
# Other findings judge these lines, or Hermes writes them in the ordinary course of things.
_ACCOUNTED_FOR = re.compile(
    r"(?:\[[^\]]*\] )?(?:API call failed|Retrying API call|Invalid API response"
    r"|Stream (?:drop|exhausted) on attempt|Partial stream delivered"
    r"|Non-retryable client|Delivery failed for job"
    r"|Job '[^']*'(?: failed|: (?:delivery|no delivery|unknown platform|platform ))"
    r"|check_fn |Could not import tool module|Failed to fetch model metadata"
    r"|MCP server '[^']*' (?:initial connection failed|connection lost))"
)
_SOUNDS_BAD = re.compile(
    r"fail|error|exception|cannot|can't|could not|unable|refus|timed out|not found|invalid|corrupt",
    re.IGNORECASE,
)
PARKED = re.compile(r"parking|attempting revival")
"""Since 0.19 Hermes tries such an MCP server every five minutes, and logs only the failures."""


class HealthLine(NamedTuple):
    part: Part
    name: str
    """This is that of the provider, platform, server or plugin, and otherwise empty."""
    wall_s: float
    error: str | None = None
    """This is None for a success."""
    status: int | None = None


def health_lines(block: bytes) -> Iterator[HealthLine]:
    for found in _MAY_TELL.finditer(block):
        begin = block.rfind(b"\n", 0, found.start()) + 1
        line = block[begin : begin + _MOST_LINE_BYTES].partition(b"\n")[0]
        start = RECORD_START.match(line)
        # The same words later in a line are only quoted.
        if start and begin + start.start("ms") == found.start() + 1 and (at := wall_seconds(start)):
            yield from _told_by(record_text(line).message, at, start["level"] == b"INFO")


def is_unknown_fault(message: str, is_error: bool) -> bool:
    """Returns whether a warning or an error tells of a failure that no other rule knows."""
    is_known = _TOOL_ERROR.match(message) or _ACCOUNTED_FOR.match(message)
    if is_known or any(pattern.match(message) for pattern in _FAILURES.values()):
        return False
    return is_error or bool(_SOUNDS_BAD.search(message))


def _told_by(message: str, wall_s: float, is_info: bool) -> Iterator[HealthLine]:
    if _TOOL_ERROR.match(message):
        return
    if attempt := parse_failed_attempt(message):
        error = masked_start(attempt.summary, _MOST_TEXT_CHARS)
        yield HealthLine("provider", attempt.provider, wall_s, error, attempt.status)
        return
    for part, pattern in _SUCCESSES if is_info else ():
        if found := pattern.match(message):
            yield HealthLine(part, _name(found, part), wall_s)
            return
    for part, pattern in _FAILURES.items():
        # A line of level INFO can quote a user.
        if not (is_info and part in ("descriptors", "disk")) and (found := pattern.match(message)):
            error = masked_start(message, _MOST_TEXT_CHARS)
            yield HealthLine(part, _name(found, part), wall_s, error)


def _name(found: re.Match[str], part: Part) -> str:
    """A platform that the gateway runs for another profile is named as in its state file."""
    name = found.groupdict().get("name") or ""
    profile = part == "platform" and _PROFILE.search(found.string, 0, found.end() + 100)
    return f"{profile[1]}:{name}" if profile else name

"""A log record: a line with a time and a level, and the lines after it that have none."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from hermes_watch.hermes.values import as_epoch
from hermes_watch.masking import masked_lines

LEVELS = {"DEBUG": 10, "INFO": 20, "WARNING": 30, "ERROR": 40, "CRITICAL": 50}

RECORD_START = re.compile(
    rb"^(?:\xef\xbb\xbf)?(?P<minute>\d{4}-\d\d-\d\d \d\d:\d\d):(?P<second>[0-5]\d)"
    rb"(?:,(?P<ms>\d{3}))? (?P<level>DEBUG|INFO|WARNING|ERROR|CRITICAL) +"
    rb"(?:\[(?P<session>[^\]\n]{1,200})\] )?(?:(?P<logger>[\w.-]{1,200}): )?"
    # Before 0.19, and outside a turn's own thread, only the message names the session.
    rb"(?=(?:[^\n]{0,80}?\bsession=(?P<named>[\w-]{13,200}))?)",
    re.MULTILINE,
)
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Status and error codes tell one fault from another; other numbers and ids only tell repeats apart.
_VARYING = re.compile(
    r"(?P<code>(?i:HTTP(?:/[\d.]+)?|code|status|errno|exit(?:ed)?(?: with)?|signal|\brc)"
    r"[ :=_/'\"(]{1,3}-?\d{1,3}\b(?![.,]\d)"
    r"|[(\['\"][45]\d\d(?:[)\]'\"]| [A-Z])|(?i:error|returned|responded|with):? [45]\d\d\b)"
    r"|\bthread=.*?:\d+|\b\d{8}_\d{6}_\w+|\b(?:0x|(?=[a-f-]*\d))[0-9a-f-]{6,}\b|\d+(?:[.,]\d+)*"
)
_UNINDENTED = re.compile(r"^\S.*", re.MULTILINE)
_COMPARED_CHARS = 300


@dataclass(frozen=True, slots=True)
class RecordText:
    logger: str | None
    message: str
    """The message is the first line, and `detail` holds the others, such as a traceback."""
    detail: str | None


def record_text(record: bytes) -> RecordText:
    start = RECORD_START.match(record)
    text = record[start.end() if start else 0 :].decode(errors="replace")
    message, _, detail = _TERMINAL_CODES.sub("", text).replace("\r\n", "\n").partition("\n")
    if detail:
        # A secret can be in the detail, with what names it in the message.
        message, *lines = masked_lines([message, *detail.split("\n")])
        detail = "\n".join(lines)
    logger = start["logger"].decode() if start and start["logger"] else None
    return RecordText(logger, message, detail.rstrip() or None)


def wall_seconds(start: re.Match[bytes]) -> float:
    """Returns the writer's clock read as UTC, or 0 for an impossible date."""
    minute_s = _minute_seconds(start["minute"])
    return minute_s and minute_s + int(start["second"]) + int(start["ms"] or 0) / 1000


@lru_cache(maxsize=16)
def _minute_seconds(minute: bytes) -> float:
    try:
        return as_epoch(datetime.fromisoformat(f"{minute.decode()}+00:00").timestamp()) or 0
    except ValueError:
        return 0


def fault_id(level: int, record: bytes) -> str:
    """Hashes the logger, first line and exception without what varies, so that repeats match."""
    text = record_text(record)
    _, traceback, frames = (text.detail or "").rpartition("Traceback (most recent call last):")
    # The exception is the first line after the frames. Its message can go on for more.
    exception = found[0] if traceback and (found := _UNINDENTED.search(frames)) else ""
    # The lines are cut again afterwards, since a longer number moves the first cut.
    shapes = [
        _VARYING.sub(lambda found: found["code"] or "#", line[: 2 * _COMPARED_CHARS])
        for line in (text.message, exception)
    ]
    key = repr((level, text.logger, [shape[:_COMPARED_CHARS] for shape in shapes]))
    return hashlib.blake2b(key.encode(), digest_size=6).hexdigest()

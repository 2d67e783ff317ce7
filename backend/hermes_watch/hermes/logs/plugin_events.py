"""The JSON lines that our plugin appends inside a profile. They become events like the log's."""

import os
import socket
from contextlib import suppress
from functools import cache
from typing import Annotated, get_args

import msgspec

from hermes_watch.hermes.logs.events import SKIPPED, EventKind, LogEvent, line_digest
from hermes_watch.hermes.values import as_epoch, as_id
from hermes_watch.masking import masked_start

MOST_COMMAND_CHARS = 2000

_Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]
_Name = Annotated[str, msgspec.Meta(max_length=1000)]


class _Line(msgspec.Struct):
    event: str
    t: float
    session: _Name
    utc_offset: Annotated[int, msgspec.Meta(ge=-86_400, le=86_400)] = 0
    """With this, the time can be put on the same clock as the lines of agent.log."""
    review: bool = False
    pid: Annotated[int, msgspec.Meta(ge=1, le=2**31 - 1)] | None = None
    host: str | None = None
    seconds: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None = None
    outcome: _Name | None = None
    model: _Name | None = None
    provider: _Name | None = None
    prompt_tokens: _Count | None = None
    output_tokens: _Count | None = None
    cache_read_tokens: _Count = 0
    cache_write_tokens: _Count | None = None
    tool: _Name | None = None
    call_id: _Name | None = None
    command: str | None = None
    sizes: dict[str, _Count] | None = None


_LINES = msgspec.json.Decoder(_Line)
_KINDS: dict[str, EventKind] = {kind: kind for kind in get_args(EventKind)}


def parse_plugin_line(line: bytes) -> LogEvent | None:
    """Returns None for a blank line, and for an event that we have no use for."""
    try:
        fields = _LINES.decode(line)
    except (ValueError, RecursionError):
        return SKIPPED if line.strip() else None
    if not as_epoch(fields.t):
        return SKIPPED
    if not (kind := _KINDS.get(fields.event)):
        return None
    text = fields.command and masked_start(fields.command, MOST_COMMAND_CHARS)
    return LogEvent(
        kind,
        fields.t + fields.utc_offset,
        as_id(fields.session) or None,
        fields.review,
        model=fields.model or None,
        provider=fields.provider or None,
        prompt_tokens=fields.prompt_tokens,
        output_tokens=fields.output_tokens,
        cache_read_tokens=fields.cache_read_tokens,
        cache_write_tokens=fields.cache_write_tokens,
        latency_s=fields.seconds,
        digest=line_digest(line) if kind == "call" else None,
        name=fields.tool,
        outcome=fields.outcome,
        text=msgspec.json.encode(fields.sizes).decode() if fields.sizes else text,
        call_id=fields.call_id or None,
        pid=fields.pid if fields.host == this_host() else None,
        from_plugin=True,
    )


@cache
def this_host() -> str:
    """Names the machine and its PID namespace as the plugin does. A PID means nothing elsewhere."""
    with suppress(OSError):
        return f"{socket.gethostname()} {os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()

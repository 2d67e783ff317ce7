"""A Hermes plugin that appends what hermes-watch cannot see to logs/hermes-watch.jsonl.

It runs inside Hermes, so it imports only the standard library. It records no message text, and
each hook returns nothing and raises nothing. `pre_api_request` and `api_request_error` are left
alone, since a listener there makes Hermes copy the whole prompt.
"""

import json
import os
import re
import socket
import sys
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import Any

MOST_FILE_BYTES = 4 * 2**20
# The reader shows less than this, so it can still mask a secret that lies across its own cut.
MOST_COMMAND_CHARS = 8000
MOST_REMEMBERED = 1000
_TOKENS = "prompt_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"

Payload = dict[str, Any]


class Turn:
    """The profile is noted as a turn begins, since not every thread of a gateway knows it."""

    def __init__(self, session: str) -> None:
        self.first_session = self.session = session
        self.path = Path(_ask("hermes_constants", "get_hermes_home"), "logs", "hermes-watch.jsonl")
        # Hermes files a /btw question as a review too.
        origin = _ask("tools.skill_provenance", "get_current_write_origin")
        self.is_review = origin in ("background_review", "side_question")
        self.has_ended = False

    def record(self, event: str, **fields: object) -> None:
        line = {
            "event": event,
            "t": round(time.time(), 4),
            "utc_offset": time.localtime().tm_gmtoff,
            "session": self.session,
            "review": self.is_review,
        }
        line |= {name: value for name, value in fields.items() if value is not None}
        text = json.dumps(line, ensure_ascii=False, separators=(",", ":"))
        _append(self.path, f"{text}\n".encode(errors="replace"))

    def end(self, outcome: str) -> None:
        if not self.has_ended:
            self.has_ended = True
            self.record("turn_ended", session=self.first_session, outcome=outcome)


class _Lifetime:
    """This lives as long as the context that runs a turn, which ends when the turn returns."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn


_turns: dict[object, Turn] = {}
_newest_turns: dict[object, Turn] = {}
_recorded_sizes: dict[object, int] = {}
_measured_schemas: dict[object, tuple[object, int]] = {}
_lifetimes: ContextVar[tuple[_Lifetime, ...]] = ContextVar("hermes_watch_turns", default=())


def register(ctx: Any) -> None:
    hooks = {
        "pre_llm_call": _turn_started,
        "on_session_end": _turn_ended,
        "post_api_request": _call,
        "post_tool_call": _tool,
        "pre_approval_request": _approval_asked,
        "post_approval_response": _approval_answered,
    }
    # Later releases refuse a tool whenever this hook is slow, or is still busy with another tool.
    times_hooks = hasattr(sys.modules.get("hermes_cli.plugins"), "_resolve_hook_callback_timeout")
    if _release() < (0, 20) and not times_hooks:
        hooks["pre_tool_call"] = _tool_started
    for name, hook in hooks.items():
        ctx.register_hook(name, _harmless(hook))


def _harmless(hook: Callable[[Payload], None]) -> Callable[..., None]:
    def hermes_watch_hook(**payload: object) -> None:
        with suppress(Exception):
            hook(payload)

    return hermes_watch_hook


def _turn_started(payload: Payload) -> None:
    turn, loop = Turn(payload["session_id"]), _loop_variables()
    _remember(_turns, _key(payload), turn)
    turn.record("turn_started", pid=os.getpid(), host=_this_host())
    if turn.is_review:
        return
    _remember(_newest_turns, turn.session, turn)
    if loop:
        # Hermes calls no hook when it gives up on a turn. In 0.13 a subagent shares this context.
        lifetime = _Lifetime(turn)
        weakref.finalize(lifetime, _turn_returned, turn, os.getpid()).atexit = False
        _lifetimes.set((*(each for each in _lifetimes.get() if _is_open(each.turn)), lifetime))
    _record_sizes(turn)


def _is_open(turn: Turn) -> bool:
    return not turn.has_ended and _newest_turns.get(turn.first_session) is turn


def _turn_returned(turn: Turn, pid: int) -> None:
    # When Hermes forks to run a command, the child drops the contexts of all other threads.
    if os.getpid() != pid:
        return
    # A context can outlive its turn, and an end that came late would be taken for the next one's.
    if _is_open(turn) and _newest_turns.get(turn.session, turn) is turn:
        with suppress(Exception):
            turn.end("unreported")


def _turn_ended(payload: Payload) -> None:
    # Hermes also calls this as it shuts down, when there may be no turn.
    if turn := _turns.pop(_key(payload), None):
        ending = "completed" if payload.get("completed") else "failed"
        turn.end("interrupted" if payload.get("interrupted") else ending)


def _call(payload: Payload) -> None:
    turn, seconds, usage = _turn_of(payload), payload["api_duration"], payload.get("usage") or {}
    # This hook can run seconds after the call, and the log's line is matched by its time.
    started_at = payload.get("started_at") or _loop_variables().get("api_start_time")
    provider = payload.get("provider")
    turn.record(
        "call",
        t=started_at and round(started_at + seconds, 4),
        model=payload.get("model"),
        provider=None if provider == "unknown" else provider,
        seconds=round(max(seconds, 0), 4),
        **{name: usage.get(name) for name in _TOKENS},
    )
    _record_sizes(turn)


def _tool_started(payload: Payload) -> None:
    # Hermes 0.13 gives no id here, and without one the start cannot be matched with the end.
    if call_id := payload.get("tool_call_id"):
        _turn_of(payload).record("tool_started", tool=payload["tool_name"], call_id=call_id)


def _tool(payload: Payload) -> None:
    status = payload.get("status") or _status_of(payload.get("result"))
    _turn_of(payload).record(
        "tool",
        tool=payload["tool_name"],
        call_id=payload.get("tool_call_id") or None,
        seconds=(payload.get("duration_ms") or 0) / 1000,
        outcome="ok" if status == "ok" else "error",
    )


def _status_of(result: Any) -> str:
    """Hermes 0.13 gives only the result."""
    with suppress(ValueError, TypeError, AttributeError):
        if json.loads(result).get("error"):
            return "error"
    return "ok"


def _approval_asked(payload: Payload) -> None:
    command, seconds = payload["command"][:MOST_COMMAND_CHARS], None
    with suppress(Exception):
        seconds = max(_approval_timeout_s(payload.get("surface")), 0)
    _record_approval(payload, "approval_asked", command=command, seconds=seconds)


def _approval_timeout_s(surface: object) -> int:
    """Hermes is asked, since the default differs between releases and is in no file."""
    module = "hermes_cli.config"
    approvals = (_ask(module, "load_config_readonly") or _ask(module, "load_config"))["approvals"]
    if surface == "gateway" and _release() < (0, 19):
        return int(approvals.get("gateway_timeout", 300))
    return int(approvals["timeout"])


def _approval_answered(payload: Payload) -> None:
    _record_approval(payload, "approval_answered", outcome=payload.get("choice"))


def _record_approval(payload: Payload, event: str, **fields: object) -> None:
    # A smart approval asks a model. If that will not decide, a person is asked in a second one.
    if payload.get("surface") != "smart" and (turn := _turn_of(payload)).session:
        turn.record(event, call_id=payload.get("tool_call_id") or None, **fields)


def _record_sizes(turn: Turn) -> None:
    if turn.is_review or not (tools := getattr(_agent(), "tools", None)):
        return
    sizes = {}
    for schema in tools:
        name = schema["function"]["name"]
        # Comparing a schema takes much less time than writing it out again.
        if not (known := _measured_schemas.get(name)) or known[0] != schema:
            known = _measured_schemas[name] = schema, len(json.dumps(schema, ensure_ascii=False))
        sizes[name] = known[1]
    if _recorded_sizes.get(turn.session) != (digest := hash(tuple(sizes.items()))):
        _remember(_recorded_sizes, turn.session, digest)
        turn.record("tool_sizes", sizes=sizes)


def _turn_of(payload: Payload) -> Turn:
    turn = _turns.get(_key(payload)) or Turn("")
    # A compaction can move the turn to a new session.
    turn.session = payload.get("session_id") or turn.session
    return turn


def _key(payload: Payload) -> object:
    """Hermes 0.13 has no ids for turns, but an agent runs only one at a time."""
    return payload.get("turn_id") or id(_agent())


def _agent() -> object:
    """Hermes 0.19 and earlier call hooks from the agent's loop. Later ones name the agent."""
    loop = _loop_variables()
    named = _ask("agent.subagent_lifecycle", "get_active_subagent_parent")
    return named or loop.get("agent") or loop.get("self")


def _loop_variables() -> Payload:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "run_conversation":
        frame = frame.f_back
    return frame.f_locals if frame else {}


def _ask(module: str, function: str) -> Any:
    """Calls a function of Hermes's, if this release has it. Nothing is imported for that."""
    found = getattr(sys.modules.get(module), function, None)
    return found() if found else None


def _release() -> tuple[int, ...]:
    """A release that does not name itself is taken for a new one."""
    version = str(getattr(sys.modules.get("hermes_cli"), "__version__", ""))
    found = tuple(map(int, re.findall(r"\d+", version)[:2]))
    return found if found > (0, 0) else (1, 0)


def _remember(known: dict[object, Any], key: object, value: object) -> None:
    known.pop(key, None)
    known[key] = value
    if len(known) > MOST_REMEMBERED:
        known.pop(next(iter(known)), None)


def _this_host() -> str:
    with suppress(OSError):
        return f"{socket.gethostname()} {os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()


def _append(path: Path, line: bytes) -> None:
    """One write in append mode keeps each line whole, however many processes share the file."""
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0)
    try:
        file = os.open(path, flags, 0o600)
    except FileNotFoundError:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        file = os.open(path, flags, 0o600)
    try:
        size = os.fstat(file).st_size
        # A file that cannot be rotated must not grow for ever.
        if size < 2 * MOST_FILE_BYTES:
            size += os.write(file, line)
        if size >= MOST_FILE_BYTES:
            _rotate(path, file)
    finally:
        os.close(file)


def _rotate(path: Path, file: int) -> None:
    """Only one writer gets the lock, and none waits for it. A late line lands in the old file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    if os.path.samestat(os.fstat(file), os.stat(path)):
        os.replace(path, f"{path}.1")

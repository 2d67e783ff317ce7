"""Conversations whose every call is logged and priced, as Hermes would."""

import json
import time
from typing import NamedTuple

from hermes_watch.demo.database import tool_calls
from hermes_watch.demo.files import write
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.costs import call_line
from tests.support.homes import append_log

DAY_S = 86_400
# These are dollars for a million tokens of input, output, cache read and cache write.
# The dashboard is not told them, and those of `odd` are not in the usual proportions.
RATES = {"large": (3, 15, 0.3, None), "odd": (2, 16, 1, None), "claude-x": (3, 15, 0.3, 3.75)}
RATES["small"] = 0.3, 1.5, 0.03, None


class Call(NamedTuple):
    prompt: int
    cached: int = 0
    output: int = 100
    after_s: float = 10
    model: str = "large"
    tool: str | None = None
    result: str = "ok"


def growing(first=10_000, calls=4, step=1000, **fields):
    """Each call reads all of the one before from the cache."""
    return [Call(first + n * step, n and first + (n - 1) * step, **fields) for n in range(calls)]


def days_ago(days):
    return time.time() // 60 * 60 - days * DAY_S


def converse(home, db, name, at, calls, source="cli", provider="custom", times=1, **columns):
    """Returns what it cost. `times` multiplies the prices."""
    db.connection.execute("PRAGMA synchronous = OFF")
    db.start_session(name, at, source, **columns)
    db.add_message(name, at, "user", "Go")
    spent = 0
    for number, call in enumerate(calls):
        at += call.after_s
        fresh, (plain, output, read, write_rate) = call.prompt - call.cached, RATES[call.model]
        usd = (
            times
            * (fresh * (write_rate or plain) + call.output * output + call.cached * read)
            / 1e6
        )
        written, spent = fresh * bool(write_rate), spent + usd
        counters = Counters(1, fresh - written, call.output, call.cached, written, 0, usd)
        logged = call.model, provider, number + 1, call.prompt, call.output, call.cached
        append_log(home, call_line(name, at, *logged))
        db.add_usage(name, at, call.model, counters, provider)
        if call.tool:
            db.add_message(
                name, at, "assistant", "", tool_calls=tool_calls(f"c{number}", call.tool)
            )
            db.add_message(
                name, at, "tool", call.result, tool_call_id=f"c{number}", tool_name=call.tool
            )
        else:
            db.add_message(name, at, "assistant", f"Done {number}.")
    return spent


def record_sizes(home, session_id, **tokens):
    """Writes what the plugin would of these tools' schemas."""
    sizes = {name: count * 4 for name, count in tokens.items()}
    line = {"event": "tool_sizes", "t": time.time(), "session": session_id, "sizes": sizes}
    path = home / "logs/hermes-watch.jsonl"
    write(path, (path.read_text() if path.exists() else "") + json.dumps(line) + "\n")


def system_prompt(agents_md="", skills=(), soul="", memory=""):
    listed = "".join(f"    - {name}: {'Does a thing. ' * 28}\n" for name in skills)
    context = "# Project Context\n\nThe following project files:\n\n## AGENTS.md\n\n"
    header = f"═══\nMEMORY (notes) [1% — {len(memory)}/2,200 chars]\n═══\n"
    parts = (
        soul,
        "You run on Hermes Agent. " * 40,
        listed and f"## Skills\n<available_skills>\n{listed}</available_skills>",
        agents_md and context + agents_md,
        memory and header + memory,
        "Conversation started: Monday",
    )
    return "\n\n".join(filter(None, parts))

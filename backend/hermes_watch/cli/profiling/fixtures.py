"""Builds synthetic homes for scenarios. They are always the same, so that runs compare."""

import random
from contextlib import closing
from pathlib import Path

from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.files import write_memory
from hermes_watch.demo.tui import Tui
from hermes_watch.units import HOUR_S

TRACES, SAMPLES_PER_TRACE = 10, 20_000
HEAVY_SESSION, HEAVY_MESSAGES = "heavy", 5000
_EPOCH = 1_767_225_600


def small_home(home: Path) -> None:
    write_memory(home, "MEMORY.md", [f"Synthetic memory {n}." for n in range(10)])
    with closing(StateWriter(home / "state.db")) as writer:
        for n in range(20):
            _session(writer, f"synthetic-{n}", _EPOCH + HOUR_S * n, messages=10, words=20)


def home_with_traces(home: Path) -> None:
    small_home(home)
    rng = random.Random(0)
    for n in range(TRACES):
        tui = Tui(1000 + n, _EPOCH + n * SAMPLES_PER_TRACE, leak_mb_per_hour=n % 2 * 40)
        tui.append(home, range(tui.started_at, tui.started_at + SAMPLES_PER_TRACE), rng)


def home_with_heavy_transcript(home: Path) -> None:
    small_home(home)
    with closing(StateWriter(home / "state.db")) as writer:
        _session(writer, HEAVY_SESSION, _EPOCH, HEAVY_MESSAGES, words=400)


def _session(writer: StateWriter, session_id: str, at: int, messages: int, words: int) -> None:
    writer.connection.execute("BEGIN")
    writer.start_session(session_id, at, "cli", title=f"Session {session_id}")
    for n in range(messages):
        role = "assistant" if n % 2 else "user"
        writer.add_message(session_id, at + n, role, f"Message {n}: " + "synthetic " * words)
    writer.end_session(session_id, at + messages, "cli_close")
    writer.connection.execute("COMMIT")

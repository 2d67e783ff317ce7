"""Writes as Hermes does, once for each line of input. It runs in Hermes's Python.

Rows go through Hermes's own SessionDB, and each write's log line comes just before it.
"""

import sys
import time
from itertools import count
from pathlib import Path

from hermes_state import SessionDB

from benchmarks import log_lines

MODEL, PROVIDER = "claude-sonnet-4-5", "anthropic"
USAGE = {
    "model": MODEL, "billing_provider": PROVIDER, "api_call_count": 1, "input_tokens": 100,
    "output_tokens": 10, "cache_read_tokens": 900, "cache_write_tokens": 0,
    "estimated_cost_usd": 0.00072, "cost_status": "estimated",
}  # fmt: skip

# On every 1,000th write Hermes merges its search index, and that wait would pass for ours.
SessionDB._OPTIMIZE_EVERY_N_WRITES = sys.maxsize
home, call_numbers = Path(sys.argv[1]), count(1)
database = SessionDB(db_path=home / "state.db")


def log(line: str) -> None:
    with (home / "logs" / "agent.log").open("a", encoding="utf-8") as file:
        file.write(line)


def start_session(name: str) -> dict:
    database.create_session(name, "cli", model=MODEL)
    return {"id": name, "source": "cli", "model": MODEL}


def add_message(session: dict, text: str = "") -> None:
    text = text or "One more message."
    log(log_lines.turn_started(time.time(), session, PROVIDER, 0, text))
    database.append_message(session["id"], "user", text)


def add_usage(session: dict) -> None:
    log(log_lines.model_call(time.time(), session, next(call_numbers), USAGE, 0.1))
    database.update_token_counts(session["id"], **USAGE)


main_session = start_session("benchmark")
for command in sys.stdin:
    match command.strip().partition(" "):
        case "message", _, text:
            add_message(main_session, text)
        case "usage", _, _:
            add_usage(main_session)
        case "chat", _, name:
            add_message(chat := start_session(name))
            add_usage(chat)
            log(log_lines.turn_ended(time.time(), chat, 1, ""))
        case "prune", _, started_before:
            database.prune_sessions(started_before=float(started_before))
        case "confirm", _, _:
            print("written", flush=True)

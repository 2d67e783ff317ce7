"""A small home with one of every source that hermes-watch reads."""

import json
import random
import sqlite3
import time
from contextlib import closing, contextmanager

from hermes_watch.demo import files
from hermes_watch.demo.database import StateWriter, declare_project
from hermes_watch.demo.files import iso, write, write_json
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.homes import (
    append_log,
    append_trace,
    fingerprint,
    job,
    log_line,
    make_repository,
    write_jobs,
)
from tests.support.server import COMMAND, run_server

CONFIG = """\
# Edited by hand.
model:
  default: large
  provider: anthropic
memory:
  memory_char_limit: 4000
skills:
  disabled: [old-deploy]
plugins:
  enabled: [weather]
"""


def furnish(home):
    """Everything but state.db."""
    now = int(time.time())
    write(home / "config.yaml", CONFIG)
    write(home / "SOUL.md", "# Soul\n\nBe brief, même en français.\n")
    files.write_memory(home, "MEMORY.md", ["The café opens at nine.", "Tides are\nin metres."])
    files.write_memory(home, "USER.md", ["Likes tea."])
    files.write_skills(home, now, random.Random(0))
    ran = {"last_run_at": iso(now - 600), "last_status": "ok"}
    write_jobs(home, job("tides", 3600, **ran), job("prices", 7200))
    output = time.strftime("cron/output/tides/%Y-%m-%d_%H-%M-%S.md", time.localtime(now - 600))
    write(home / output, "# Cron Job: tides\n\n## Response\n\nHigh at noon.\n")
    write(home / "cron/ticker_heartbeat", str(now))
    _database(
        home / "cron/executions.db",
        "executions",
        id="e",
        job_id="gone",
        status="completed",
        claimed_at=iso(now - 60),
        finished_at=iso(now - 50),
    )
    _database(home / "kanban.db", "tasks", status="todo")
    append_trace(home, "tui-1", [(now - 900 + second, 90_000) for second in range(60)])
    append_log(home, *(log_line("chat", f"Retry {n}.", level="WARNING") for n in range(3)))
    write(home / "logs/errors.log", log_line("chat", "Fell.", "2026-01-04 12:00:00", "ERROR"))
    write_json(home / "gateway_state.json", {"gateway_state": "stopped", "exit_reason": "Asked"})
    write_json(home / "state/gateway.heartbeat", {"updated_at": iso(now - 9000)})
    write_json(home / "auth.json", {"credential_pool": {"anthropic": [{"last_status": "ok"}]}})
    write(home / "plugins/weather/plugin.yaml", "name: weather\nversion: '1.2'\n")
    model = {"limit": {"context": 200_000}, "cost": {"input": 3, "output": 15}}
    write_json(home / "models_dev_cache.json", {"anthropic": {"models": {"large": model}}})
    small = {"context_length": 8000, "pricing": {"prompt": "0.000001", "completion": "0.000002"}}
    write_json(home / "cache/openrouter_model_metadata.json", {"small": small})
    write(home / "context_length_cache.yaml", "context_lengths:\n  local@http://box/v1: 4096\n")
    write_json(
        home / "sessions/sessions.json", {"k": {"session_id": "chat", "last_prompt_tokens": 900}}
    )


def build_full_home(home, journal_mode="wal"):
    """Beside the home it puts a repository, `code`, and a folder of Ink transcripts, `ink`."""
    furnish(home)
    code, at = make_repository(home.with_name("code")), time.time() - 7200
    declare_project(home / "projects.db", "Tides", [code])
    with closing(StateWriter(home / "state.db", journal_mode)) as db:
        for name, model, provider in ("chat", "large", "anthropic"), ("job", "small", "openrouter"):
            db.start_session(name, at, "cli", cwd=str(code))
            db.add_message(name, at, "user", "When is the tide?")
            db.add_message(name, at + 1, "assistant", "", tool="terminal")
            db.add_message(name, at + 2, "tool", '{"output": "Noon"}', tool_name="terminal")
            db.add_message(name, at + 3, "assistant", "At noon.")
            db.add_usage(name, at + 3, model, Counters(2, 1000, 100), provider)
    events = (
        {"ts": iso(at + 9), "type": role, "content": "Hello"} for role in ("user", "assistant")
    )
    write(home.with_name("ink") / "note.jsonl", "".join(f"{json.dumps(e)}\n" for e in events))
    return home


def _database(path, table, **row):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE {table} ({', '.join(row)})")
        connection.execute(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", [*row.values()]
        )


@contextmanager
def leaving_unchanged(home, state_dir, command=COMMAND):
    folders = home, home.with_name("code"), home.with_name("ink")
    before = list(map(fingerprint, folders))
    flags = "--home", home, "--state-dir", state_dir, "--ink-dir", folders[2]
    with run_server(*flags, command=command, may_fork=True) as server:
        yield server
        assert server.stop() == 0
    assert list(map(fingerprint, folders)) == before

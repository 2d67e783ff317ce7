"""What the demo's profile is set up with, and what its gateway says of itself."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import psutil

from hermes_watch.demo.files import iso, write, write_json
from hermes_watch.hermes.processes.records import recorded_start_time
from hermes_watch.units import HOUR_S

_PLUGINS = {"harbour-map": "Draws the buoys on a chart.", "word-count": "Counts a draft's words."}
_TASKS = {"todo": 4, "ready": 2, "running": 1, "blocked": 1, "done": 17}


def write_setup(home: Path, now: float) -> None:
    works = {"auth_type": "api_key", "last_status": "ok"}
    rests = works | {
        "last_status": "exhausted",
        "last_status_at": now - 600,
        "last_error_code": 429,
    }
    pool = {"anthropic": [works], "openai": [works, rests]}
    write_json(home / "auth.json", {"credential_pool": pool})
    for name, description in _PLUGINS.items():
        manifest = f"name: {name}\nversion: 1.2.0\ndescription: {description}\n"
        write(home / "plugins" / name / "plugin.yaml", manifest)
    with closing(sqlite3.connect(home / "kanban.db")) as board, board:
        board.execute("CREATE TABLE tasks (id INTEGER PRIMARY KEY, status TEXT)")
        statuses = [(status,) for status, tasks in _TASKS.items() for _ in range(tasks)]
        board.executemany("INSERT INTO tasks (status) VALUES (?)", statuses)


def announce_gateway(home: Path, now: float) -> None:
    """Records the calling process as the gateway."""
    process = {"pid": os.getpid(), "start_time": recorded_start_time(psutil.Process())}
    connected = {"state": "connected", "updated_at": iso(now)}
    platforms = dict.fromkeys(("telegram", "discord"), connected)
    platforms["slack"] = connected | {
        "state": "retrying",
        "error_message": "Connection timed out after 30s",
        "retrying_since": iso(now - 3 * HOUR_S),
    }
    write_json(home / "gateway.pid", process)
    write_json(
        home / "gateway_state.json",
        process | {"gateway_state": "running", "updated_at": iso(now), "platforms": platforms},
    )

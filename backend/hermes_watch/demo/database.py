"""Writes databases in the shape that Hermes 0.19 gives them, as far as we read them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from hermes_watch.hermes.sessions.usage import COUNTER_COLUMNS, Counters

_COUNTERS = ", ".join(f"{column} NUMERIC DEFAULT 0" for column in COUNTER_COLUMNS.values())
_BILLING = f"model TEXT, billing_provider TEXT, {_COUNTERS}, actual_cost_usd REAL, cost_status TEXT"
_STATE_SCHEMA = f"""
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO schema_version VALUES (22);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, source TEXT NOT NULL, title TEXT, parent_session_id TEXT,
    started_at REAL NOT NULL, ended_at REAL, end_reason TEXT, archived INTEGER DEFAULT 0,
    message_count INTEGER DEFAULT 0, tool_call_count INTEGER DEFAULT 0,
    system_prompt TEXT, model_config TEXT, session_key TEXT, rewind_count INTEGER DEFAULT 0,
    cwd TEXT, git_branch TEXT, git_repo_root TEXT, display_name TEXT, {_BILLING}
);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, role TEXT NOT NULL,
    content TEXT, tool_calls TEXT, timestamp REAL NOT NULL, active INTEGER NOT NULL DEFAULT 1,
    compacted INTEGER NOT NULL DEFAULT 0, tool_call_id TEXT, tool_name TEXT, reasoning TEXT
);
CREATE INDEX idx_messages_session ON messages (session_id, timestamp);
CREATE TABLE session_model_usage (
    session_id TEXT NOT NULL, task TEXT NOT NULL, first_seen REAL, last_seen REAL, {_BILLING},
    PRIMARY KEY (session_id, model, task)
);
"""
_PROJECTS_SCHEMA = """
CREATE TABLE projects (
    id TEXT PRIMARY KEY, slug TEXT, name TEXT, description TEXT, primary_path TEXT, archived INTEGER
);
CREATE TABLE project_folders (project_id TEXT, path TEXT);
"""
_DELIVERIES = """CREATE TABLE IF NOT EXISTS delivery_obligations (
    obligation_id TEXT PRIMARY KEY, session_key TEXT, platform TEXT, chat_id TEXT, state TEXT,
    created_at REAL, updated_at REAL, last_error TEXT
)"""
SUMMARY_FRAME = (
    "[CONTEXT COMPACTION — REFERENCE ONLY] Earlier turns:\n{}\n\n--- END OF CONTEXT SUMMARY ---"
)
_ADD_COUNTERS = ", ".join(f"{column} = {column} + ?" for column in COUNTER_COLUMNS.values())


class StateWriter:
    """Each statement commits by itself, unless the caller has begun a transaction."""

    def __init__(self, path: Path, journal_mode: str = "wal") -> None:
        is_new = not path.exists()
        path.parent.mkdir(parents=True, exist_ok=True)
        self.connection = sqlite3.connect(path, isolation_level=None, timeout=1)
        if is_new:
            self.connection.executescript(f"PRAGMA journal_mode = {journal_mode}; {_STATE_SCHEMA}")

    def close(self) -> None:
        self.connection.close()

    def start_session(self, session_id: str, at: float, source: str, **columns: object) -> None:
        self._insert("sessions", id=session_id, started_at=at, source=source, **columns)

    def end_session(self, session_id: str, at: float, reason: str) -> None:
        self.connection.execute(
            "UPDATE sessions SET ended_at = ?, end_reason = ? WHERE id = ?",
            (at, reason, session_id),
        )

    def add_message(
        self,
        session_id: str,
        at: float,
        role: str,
        content: str,
        tool: str | None = None,
        **columns: object,
    ) -> int:
        if tool:
            columns["tool_calls"] = tool_calls(None, tool)
        self.connection.execute(
            "UPDATE sessions SET message_count = message_count + 1, "
            "tool_call_count = tool_call_count + ? WHERE id = ?",
            ("tool_calls" in columns, session_id),
        )
        return self._insert(
            "messages", session_id=session_id, timestamp=at, role=role, content=content, **columns
        )

    def add_delivery(self, session_key: str, at: float, platform: str, chat_id: str) -> None:
        self.connection.execute(_DELIVERIES)
        self._insert(
            "delivery_obligations",
            obligation_id=f"{session_key}-{at}",
            session_key=session_key,
            platform=platform,
            chat_id=chat_id,
            state="delivered",
            created_at=at,
            updated_at=at,
        )

    def compact(self, session_id: str, at: float, head: int, tail: int, summary: str) -> int:
        """Compacts in place, as Hermes 0.19 does. Returns how many messages there were."""
        execute, active = self.connection.execute, "session_id = ? AND active = 1"
        ids = [
            i
            for (i,) in execute(f"SELECT id FROM messages WHERE {active} ORDER BY id", [session_id])
        ]
        copied = "session_id, role, content, tool_calls, tool_call_id, tool_name"
        execute("SAVEPOINT compaction")
        execute(f"UPDATE messages SET active = 0, compacted = 1 WHERE {active}", [session_id])
        for kept in [*ids[:head], None, *ids[len(ids) - tail :]]:
            if kept is None:
                self.add_message(session_id, at, "user", SUMMARY_FRAME.format(summary))
                continue
            execute(
                f"INSERT INTO messages (timestamp, {copied}) "
                f"SELECT ?, {copied} FROM messages WHERE id = ?",
                (at, kept),
            )
        execute("UPDATE sessions SET message_count = ? WHERE id = ?", (head + 1 + tail, session_id))
        execute("RELEASE compaction")
        return len(ids)

    def add_usage(
        self,
        session_id: str,
        at: float,
        model: str,
        counters: Counters,
        provider: str = "custom",
        task: str = "",
    ) -> None:
        status = "estimated" if counters.cost_usd else "unknown"
        if not task:
            self.connection.execute(
                f"UPDATE sessions SET {_ADD_COUNTERS}, cost_status = ?, billing_provider = ?, "
                "model = coalesce(model, ?) WHERE id = ?",
                (*counters, status, provider, model, session_id),
            )
        self.connection.execute(
            "INSERT OR IGNORE INTO session_model_usage "
            "(session_id, model, task, billing_provider, first_seen) VALUES (?, ?, ?, ?, ?)",
            (session_id, model, task, provider, at),
        )
        self.connection.execute(
            f"UPDATE session_model_usage SET {_ADD_COUNTERS}, cost_status = ?, last_seen = ? "
            "WHERE session_id = ? AND model = ? AND task = ?",
            (*counters, None if task else status, at, session_id, model, task),
        )

    def _insert(self, table: str, **columns: object) -> int:
        names, marks = ", ".join(columns), ", ".join("?" * len(columns))
        sql = f"INSERT INTO {table} ({names}) VALUES ({marks})"
        return self.connection.execute(sql, list(columns.values())).lastrowid or 0


def tool_calls(call_id: str | None, name: str, /, **arguments: object) -> str:
    function = {"name": name, "arguments": json.dumps(arguments)}
    return json.dumps([{"id": call_id, "type": "function", "function": function}])


def declare_project(
    path: Path,
    name: str,
    folders: list[Path],
    description: str | None = None,
    archived: bool = False,
) -> None:
    is_new = not path.exists()
    project_id = f"p_{name.lower()}"
    with closing(sqlite3.connect(path)) as connection, connection:
        if is_new:
            connection.executescript(_PROJECTS_SCHEMA)
        connection.execute(
            "INSERT INTO projects VALUES (?, ?, ?, ?, ?, ?)",
            (project_id, name.lower(), name, description, str(folders[0]), archived),
        )
        connection.executemany(
            "INSERT INTO project_folders VALUES (?, ?)", [(project_id, str(f)) for f in folders]
        )

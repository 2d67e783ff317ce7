"""Reads the kanban boards, which belong to the root and are shared by all profiles."""

import os
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.hermes.database import Database

_FLOW = "triage", "todo", "scheduled", "ready", "running", "blocked", "review", "done", "archived"


def boards_folder(root: Path) -> Path:
    return root / "kanban" / "boards"


def count_tasks(path: Path) -> dict[str, int] | None:
    """Counts by status, in the order that a task goes through, or returns None with no board."""
    if not os.path.lexists(path):
        return None
    with Database(path) as database:
        if not (columns := database.columns("tasks")):
            return {}
        if "status" not in columns:
            raise SourceError("unknown_version", "Has no tasks table in a known form.")
        sql = "SELECT coalesce(CAST(status AS TEXT), 'unknown'), count(*) FROM tasks GROUP BY 1"
        counts = dict(database.query(sql))
    return {status: counts[status] for status in (*_FLOW, *counts) if status in counts}

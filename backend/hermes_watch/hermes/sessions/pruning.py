"""Reads whether Hermes deletes old sessions, and when it last looked for some."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.hermes.config import Config
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.sessions.reader import SESSIONS_PER_QUERY, Era
from hermes_watch.hermes.values import batches

# Pruning became the default some time after 0.19, and is known to be so with this schema.
_PRUNES_BY_DEFAULT = 33


def retention_days(config: Config, path: Path, era: Era, schema_version: int | None) -> int | None:
    """Returns the age at which Hermes deletes an ended session by itself, if it does."""
    prunes = config.auto_prune
    if prunes is None and era == "later":
        prunes = (schema_version or 0) >= _PRUNES_BY_DEFAULT or last_pruned_at(path) is not None
    return config.retention_days if prunes and config.retention_days >= 0 else None


def pinned_among(path: Path, session_ids: Sequence[str]) -> set[str]:
    """Newer Hermes spares the sessions that the user has pinned."""
    sql = "SELECT id FROM sessions WHERE id IN (SELECT value FROM json_each(?)) AND pinned"
    with Database(path) as database:
        ids = session_ids if "pinned" in database.columns("sessions") else ()
        found = (database.query(sql, json.dumps(each)) for each in batches(ids, SESSIONS_PER_QUERY))
        return {session_id for rows in found for (session_id,) in rows}


def last_pruned_at(path: Path) -> float | None:
    with suppress(SourceError, ValueError), Database(path) as database:
        for row in database.records("state_meta", {"value": "text"}, "key = 'last_auto_prune'"):
            return float(row["value"] or "")
    return None

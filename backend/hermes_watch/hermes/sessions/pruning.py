"""Reads when Hermes last looked for old sessions to delete."""

from contextlib import suppress
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.hermes.database import Database


def last_pruned_at(path: Path) -> float | None:
    with suppress(SourceError, ValueError), Database(path) as database:
        for row in database.records("state_meta", {"value": "text"}, "key = 'last_auto_prune'"):
            return float(row["value"] or "")
    return None

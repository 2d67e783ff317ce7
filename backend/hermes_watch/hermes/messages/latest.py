"""When Hermes last saved a message. That proves what its log may leave out."""

import time
from contextlib import suppress
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.values import as_epoch

_NEWEST = "id > (SELECT max(id) FROM messages) - 200"


def last_saved_at(path: Path) -> float | None:
    return _latest(path, "1")


def last_reply_at(path: Path) -> float | None:
    """Returns when a model last ended a turn. What Hermes writes in its name has no such reason."""
    return _latest(path, "role = 'assistant' AND finish_reason = 'stop'")


def _latest(path: Path, where: str) -> float | None:
    # A database that cannot be read, or lacks a column, is no evidence, and no fault here.
    with suppress(SourceError), Database(path) as database:
        sql = f"SELECT max(timestamp) FROM messages WHERE {_NEWEST} AND {where} AND timestamp < ?"
        return as_epoch(database.query(sql, time.time() + 60)[0][0])
    return None

"""Lists when turns began, with what can tell which process ran each."""

from collections.abc import Collection
from typing import NamedTuple

from hermes_watch.core.index import IN_LIST, Tables, as_json

# The plugin and the log note one start within this time of each other.
_SAME_START_S = 2


class TurnStart(NamedTuple):
    id: str
    profile: str
    conversation_id: str
    message_id: int | None
    prompt: str | None
    started_at: float
    ended_at: float | None
    source: str | None
    pid: int | None
    """Only the plugin tells it."""


def turn_starts(
    tables: Tables, profiles: Collection[str], first: float, last: float, most: int
) -> list[TurnStart]:
    """Returns the newest first. A subagent's turns are left out, as part of its parent's."""
    rows = tables.rows(
        f"""
        SELECT t.id, t.profile, conversation_id, message_id, prompt, t.started_at, ended_at, source,
            (
                SELECT max(pid) FROM log_events e
                WHERE e.profile = t.profile AND e.session_id = t.session_id
                AND e.wall_s BETWEEN t.wall_s - {_SAME_START_S} AND t.wall_s + {_SAME_START_S}
            )
        FROM turns t INDEXED BY turns_by_at
        CROSS JOIN conversations c ON c.profile = t.profile AND c.id = conversation_id
        WHERE at BETWEEN ? AND ? AND t.profile {IN_LIST} AND t.started_at IS NOT NULL
        AND NOT is_subagent ORDER BY at DESC LIMIT ?
        """,
        *(first, last, as_json([*profiles]), most),
    )
    return list(map(TurnStart._make, rows))

"""Hermes's sessions, and the conversations that they form, kept in the index."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.sessions.collector import (
    AUDIT_SESSIONS,
    SESSIONS,
    SessionTable,
    outdated_rows,
    surviving_sessions,
)
from hermes_watch.features.sessions.following import Feed, redo_changed
from hermes_watch.features.sessions.lineage import ConversationRow, Relation
from hermes_watch.features.sessions.tables import (
    SESSION_CHANGES,
    SESSION_TABLES,
    Place,
    SessionIndex,
    last_activity_of,
    title_of,
)
from hermes_watch.features.sessions.usage import Usage, add_up, own_usage, tally

__all__ = [
    "FEATURE",
    "SESSIONS",
    "SESSION_CHANGES",
    "ConversationRow",
    "Feed",
    "Place",
    "Relation",
    "SessionIndex",
    "SessionTable",
    "Usage",
    "add_up",
    "last_activity_of",
    "outdated_rows",
    "own_usage",
    "redo_changed",
    "surviving_sessions",
    "tally",
    "title_of",
]

FEATURE = Feature(
    "sessions",
    collectors=[SESSIONS],
    jobs=[AUDIT_SESSIONS],
    tables=SESSION_TABLES,
    searched=["sessions.search_text", "sessions.sort_title", "conversations.sort_title"],
)

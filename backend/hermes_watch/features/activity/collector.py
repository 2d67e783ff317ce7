"""Keeps the index in step with each conversation's history, and with the gateway's deliveries."""

from collections.abc import Iterable
from functools import partial

from hermes_watch.core.collector import Collector, Reading, is_partial
from hermes_watch.core.sources import DatabaseSource
from hermes_watch.errors import SourceError
from hermes_watch.features.activity.reading import HistoryEnd, read_end
from hermes_watch.features.activity.tables import (
    ACTIVITY_CHANGES,
    ActivityIndex,
    ActivityRow,
    ActivityStatus,
)
from hermes_watch.features.conversations import CONVERSATIONS, ProfileConversations
from hermes_watch.features.sessions import (
    SESSION_CHANGES,
    Feed,
    SessionIndex,
    SessionTable,
    redo_changed,
)
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.deliveries import Delivery, deliveries_digest, read_deliveries, reply_of
from hermes_watch.masking import mask, masked_start

_DELIVERY_STATUS: dict[str | None, ActivityStatus] = {
    "delivered": "ok", "failed": "error", "abandoned": "error", "pending": "running",
    "attempting": "running",
}  # fmt: skip
_MOST_ERROR_CHARS = 200


def _read(reading: Reading[int]) -> int:
    """Returns the revision of the index's rows."""
    profile, table = reading.profile, reading.use(CONVERSATIONS).table
    if table and not is_partial(reading.problems):
        try:
            with Database(profile.state_db) as database:
                _read_deliveries(reading, database if table.session_count else None)
            feeds = [Feed(SESSION_CHANGES, profile.name)]
            redo_changed(reading, "tool calls", feeds, partial(_redo, reading, table))
        except SourceError as error:
            reading.report(profile.state_db, error.kind, str(error))
    with reading.index.reading() as tables:
        return tables.revision(ACTIVITY_CHANGES, profile.name)


def _redo(reading: Reading[int], table: SessionTable, ids: Iterable[str]) -> list[str]:
    profile, failed = reading.profile, []
    ends: dict[str, HistoryEnd | None] = {}
    with reading.index.reading() as tables:
        index, sources = ActivityIndex(tables, profile.name), reading.use(CONVERSATIONS)
        conversations = ProfileConversations(reading.scope.core, profile, sources, table, tables)
        with conversations.database:
            for each in ids:
                found = conversations.find(each)
                try:
                    is_own = found is not None and found.id == each
                    ends[each] = (
                        read_end(found, *index.read_so_far(each)) if found and is_own else None
                    )
                except SourceError as error:
                    if error.kind == "busy":
                        raise
                    reading.report(profile.state_db, error.kind, str(error))
                    failed.append(each)
    with reading.index.writing() as tables:
        index = ActivityIndex(tables, profile.name)
        for each, end in ends.items():
            index.remove_from(each, *(end[:2] if end else (0, 0)))
            if end:
                index.add_exchanges(each, end.exchanges, end.read)
                index.add(end.calls)
        tables.note_changes(ACTIVITY_CHANGES, profile.name, ends)
    return failed


def _read_deliveries(reading: Reading[int], database: Database | None) -> None:
    name, digest = reading.profile.name, deliveries_digest(database) if database else ""
    with reading.index.reading() as tables:
        if digest == (tables.state(name, "deliveries", str) or ""):
            return
        known = {row.id: row for row in ActivityIndex(tables, name).deliveries()}
        sessions, rows = SessionIndex(tables, name), []
        for each in read_deliveries(database) if database else ():
            row = known.pop(f"{name}.sent.{each.id}", None)
            status = _DELIVERY_STATUS.get(each.state, "unknown")
            if database and (not row or (row.status, row.at) != (status, each.at)):
                rows.append(_delivery_row(each, status, database, sessions))
    with reading.index.writing() as tables:
        ActivityIndex(tables, name).remove(known)
        ActivityIndex(tables, name).add(rows)
        tables.set_state(name, "deliveries", digest)


def _delivery_row(
    delivery: Delivery, status: ActivityStatus, database: Database, sessions: SessionIndex
) -> ActivityRow:
    session_id, message_id = reply_of(database, delivery)
    session = sessions.row(session_id)
    conversation = sessions.conversation_of(session.id) if session else None
    recipient = mask(f"{delivery.platform}:{delivery.chat_id}")
    return ActivityRow(
        f"{sessions.profile}.sent.{delivery.id}",
        conversation.id if conversation else None,
        -1,
        delivery.at,
        "message",
        None,
        f"{recipient} ({session.display_name})" if session and session.display_name else recipient,
        status,
        masked_start(delivery.error or delivery.state or "", _MOST_ERROR_CHARS)
        if status == "error"
        else None,
        message_id,
    )


# A delivery changes no session, so the database is a source of this collector's own.
ACTIVITY = Collector(
    "activity", lambda scope: [DatabaseSource(scope.profile.state_db)], _read, uses=[CONVERSATIONS]
)

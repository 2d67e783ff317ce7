"""The index's tables of log records and events. The text of a record stays in its file."""

from dataclasses import dataclass

from hermes_watch.core.index import Tables
from hermes_watch.hermes.logs.events import LogEvent

LOG_TABLES = f"""
CREATE TABLE log_files (
    key INTEGER PRIMARY KEY AUTOINCREMENT, profile, log, id, skipped_bytes, records DEFAULT 0
);
CREATE TABLE log_records (
    file, offset, size, wall_s, level, session_id, fault, PRIMARY KEY (file, offset)
) WITHOUT ROWID;
CREATE INDEX log_faults ON log_records (file, offset, size, wall_s, level, session_id, fault)
    WHERE fault IS NOT NULL;
CREATE INDEX log_records_by_session ON log_records (file, session_id, offset);
CREATE TABLE log_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT, file, profile, {", ".join(LogEvent._fields)}
);
CREATE INDEX log_events_by_session ON log_events (profile, session_id);
CREATE INDEX log_compactions ON log_events (profile, wall_s) WHERE kind = 'compaction_done';
CREATE TRIGGER log_file_is_gone AFTER DELETE ON log_files BEGIN
    DELETE FROM log_records WHERE file = old.key;
    DELETE FROM log_events WHERE file = old.key;
END;
"""
# This feed of changes names each session whose events have changed.
LOG_CHANGES = "log"
# The state with this name counts the calls that have been read.
LOGGED_CALLS = "logged calls"

_EVENTS = f"SELECT {', '.join(LogEvent._fields)} FROM log_events WHERE profile = ?"


@dataclass(frozen=True)
class LoggedEvents:
    """This reads what one profile's agent.log says, as far back as its rotated copies go."""

    tables: Tables
    profile: str

    def of_session(self, session_id: str) -> list[LogEvent]:
        """Returns the events in the log's order, without those of background reviews."""
        return self._select("session_id = ? AND NOT is_review ORDER BY id", session_id)

    def turn_is_over(self, session_id: str) -> bool:
        """Asks the log, since a failed turn leaves a transcript that looks unfinished."""
        newest = "session_id = ? AND NOT is_review AND kind IN ({}) ORDER BY id DESC LIMIT 1"
        last = self._select(newest.format("'turn_started', 'turn_ended'"), session_id)
        has_ended = bool(last) and last[0].kind == "turn_ended"
        # Above level INFO the log has failures but no starts, and so proves nothing.
        return has_ended and bool(self._select(newest.format("'turn_started'"), session_id))

    def compactions(self, since_wall_s: float, until_wall_s: float) -> list[LogEvent]:
        where = "kind = 'compaction_done' AND NOT is_review AND wall_s BETWEEN ? AND ?"
        return self._select(where, since_wall_s, until_wall_s)

    def last_answer_wall_s(self, provider: str) -> float | None:
        """Returns when a conversation's call to this provider last succeeded."""
        wall_s: float | None = self.tables.value(
            "SELECT wall_s FROM log_events WHERE +profile = ? AND kind = 'call' AND NOT is_review "
            "AND coalesce(provider, 'unknown') = ? ORDER BY id DESC LIMIT 1",
            self.profile,
            provider,
        )
        return wall_s

    def _select(self, where: str, *arguments: object) -> list[LogEvent]:
        rows = self.tables.rows(f"{_EVENTS} AND {where}", self.profile, *arguments)
        return list(map(LogEvent._make, rows))

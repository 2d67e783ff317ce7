"""The index's tables of log records and events. The text of a record stays in its file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from hermes_watch.core.index import IN_LIST, Tables, as_json, placeholders
from hermes_watch.hermes.logs.events import EventKind, LogEvent
from hermes_watch.hermes.logs.health import HealthLine
from hermes_watch.hermes.logs.owners import OpenTurns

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
CREATE INDEX log_events_by_session ON log_events (profile, session_id, wall_s);
CREATE INDEX log_skipped_lines ON log_events (profile) WHERE kind = 'skipped';
CREATE INDEX log_compactions ON log_events (profile, wall_s) WHERE kind = 'compaction_done';
CREATE TABLE log_failures (file, profile, {", ".join(HealthLine._fields)});
CREATE INDEX log_failures_by_part ON log_failures (profile, part, name, wall_s);
CREATE TABLE log_successes (
    profile, part, name, wall_s, PRIMARY KEY (profile, part, name)
) WITHOUT ROWID;
CREATE TRIGGER log_file_is_gone AFTER DELETE ON log_files BEGIN
    DELETE FROM log_failures WHERE file = old.key;
    DELETE FROM log_records WHERE file = old.key;
    DELETE FROM log_events WHERE file = old.key;
END;
"""
# This feed of changes names each session whose events have changed.
LOG_CHANGES = "log"
# The state with this name counts the calls that have been read.
LOGGED_CALLS = "logged calls"
# These states follow the turns that agent.log, and the plugin, have begun and not ended.
OPEN_TURNS = {False: "open turns of the log", True: "open turns of the plugin"}

FIRST_TIME = "SELECT wall_s FROM log_records WHERE file = ? AND wall_s ORDER BY offset LIMIT 1"
_EVENTS = f"SELECT {', '.join(LogEvent._fields)} FROM log_events WHERE profile = ?"


class SizeEvent(NamedTuple):
    """These few fields of a `LogEvent` load quickly, and a long session has thousands of events."""

    id: int
    session_id: str
    kind: EventKind
    wall_s: float
    model: str | None
    provider: str | None
    prompt_tokens: int | None
    prompt_is_summed: bool


@dataclass(frozen=True)
class LoggedEvents:
    """This reads what one profile's agent.log says, as far back as its rotated copies go."""

    tables: Tables
    profile: str

    def sizes(self, session_ids: Sequence[str], after_id: int = 0) -> list[SizeEvent]:
        """Returns agent.log's events that tell the size of a conversation's context, in order."""
        kinds = "'call', 'turn_started', 'compaction_started', 'compaction_done', 'turn_ended'"
        where = (
            f"session_id = ? AND +id > ? AND kind IN ({kinds}) AND NOT (is_review OR from_plugin)"
        )
        sql = f"SELECT {', '.join(SizeEvent._fields)} FROM log_events WHERE profile = ? AND {where}"
        events = [
            SizeEvent._make(row)
            for each in session_ids
            for row in self.tables.rows(f"{sql} ORDER BY +id", self.profile, each, after_id)
        ]
        # Before 0.19, calls after a compaction are logged under the old id until the turn ends.
        return sorted(events, key=attrgetter("wall_s")) if len(session_ids) > 1 else events

    def files(self) -> set[int]:
        """Events leave the index only with their file, and no later file has its number."""
        return set(self.tables.column("SELECT key FROM log_files WHERE profile = ?", self.profile))

    def since(self, session_ids: Iterable[str], wall_s: float) -> list[LogEvent]:
        """Returns the events of these sessions by time, without those of background reviews."""
        where = f"session_id {IN_LIST} AND wall_s >= ? AND NOT is_review ORDER BY +wall_s, +id"
        return self._select(where, as_json([*session_ids]), wall_s)

    def newest(self, session_ids: Iterable[str], *kinds: EventKind) -> LogEvent | None:
        """Returns the newest event of these kinds, or of any kind, outside background reviews."""
        of_kind = f"AND kind IN ({placeholders(kinds)})" if kinds else ""
        where = f"session_id = ? AND NOT is_review {of_kind} ORDER BY wall_s DESC, id DESC LIMIT 1"
        found = (event for each in session_ids for event in self._select(where, each, *kinds))
        return max(found, key=attrgetter("wall_s"), default=None)

    def sessions_in_turn(self, since_wall_s: float) -> set[str]:
        """Returns the sessions that may be in a turn. Some have ended it under another id."""
        followed = (self.tables.state(self.profile, n, OpenTurns) for n in OPEN_TURNS.values())
        steps = (step for each in filter(None, followed) for step in each.last_step.items())
        return {session_id for session_id, wall_s in steps if wall_s > since_wall_s}

    def skipped_lines(self) -> int:
        sql = "SELECT count(*) FROM log_events INDEXED BY log_skipped_lines WHERE kind = 'skipped'"
        return int(self.tables.value(f"{sql} AND profile = ?", self.profile))

    def compactions(self, since_wall_s: float, until_wall_s: float) -> list[LogEvent]:
        where = "kind = 'compaction_done' AND NOT is_review AND wall_s BETWEEN ? AND ?"
        return self._select(where, since_wall_s, until_wall_s)

    def _select(self, where: str, *arguments: object) -> list[LogEvent]:
        rows = self.tables.rows(f"{_EVENTS} AND {where}", self.profile, *arguments)
        return list(map(LogEvent._make, rows))

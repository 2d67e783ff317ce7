"""Keeps the index in step with a profile's `sessions` table.

Hermes does not record which rows have changed, and a scan reads past every system prompt. So after
a write, only new sessions and those in use are read. The job `audit_sessions` then compares all the
others with the index, which finds an edit to an idle session.
"""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.core import Core
from hermes_watch.core.index import IN_LIST, Index, as_json
from hermes_watch.core.scheduler import Job
from hermes_watch.core.sources import DatabaseSource, Source, Stamps
from hermes_watch.errors import SourceError
from hermes_watch.features.sessions.tables import SESSION_CHANGES, SessionIndex
from hermes_watch.features.sessions.writer import SessionWriter
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.home import DEFAULT_PROFILE, Profile
from hermes_watch.hermes.sessions.reader import (
    NEWEST_KNOWN_SCHEMA,
    OPEN_TURN_HORIZON_S,
    SESSIONS_PER_QUERY,
    Era,
    Position,
    RowRange,
    SessionReader,
    TurnLease,
)
from hermes_watch.hermes.sessions.row import SessionRow, digest_of, session_rows
from hermes_watch.hermes.sessions.usage import COUNTER_COLUMNS, UsagePart
from hermes_watch.hermes.values import batches

# A table this small is read whole after every write.
FEW_SESSIONS = 256
# Comparing more than this takes seconds, so a restarted server leaves that to the audit too.
MANY_SESSIONS = 5000
# A first scan begins with this many sessions, and with those that have this many last messages.
_NEWEST_SESSIONS, _NEWEST_MESSAGES = 32, 1000
# During a scan, a request waits for the writing of this many.
_SESSIONS_PER_WRITE = 16
_POSITION = "sessions position"
_AUDIT_WAITS_S = 4


@dataclass
class _ScanState:
    """This is carried from one read to the next."""

    position: Position | None = None
    unread: list[RowRange] = field(default_factory=list)
    """The newest range is last, and is read first."""
    orphaned_usage: tuple[UsagePart, ...] | None = None
    """This is None while it must be read again."""
    messages_damaged: bool = False
    compared: Stamps | None = None
    """The files were like this when the last comparison of every session began."""


@dataclass(frozen=True)
class SessionTable:
    """This holds what is known of a state.db besides its rows, which are in the index."""

    revision: int
    session_count: int
    layout: object
    recent: frozenset[str]
    """These sessions were active within OPEN_TURN_HORIZON_S, or hold one of Hermes's leases."""
    leases: dict[str, TurnLease]
    orphaned_usage: tuple[UsagePart, ...]
    missing_counters: frozenset[str]
    schema_version: int | None
    messages_damaged: bool
    era: Era
    last_message_id: int
    progress: _ScanState = field(compare=False, default_factory=_ScanState)


_UNUSED = SessionTable(0, 0, None, frozenset(), {}, (), frozenset(), None, False, "0.19", 0)
SessionsReading = Reading[SessionTable | None]


def _sources(scope: Scope) -> list[Source]:
    return [DatabaseSource(scope.profile.state_db)]


def _read(reading: SessionsReading) -> SessionTable | None:
    """Returns None if the database cannot be read, which differs from having no sessions."""
    profile, path = reading.profile, reading.profile.state_db
    if not os.path.lexists(path):
        _remove_all_but(reading, set(), frozenset())
        if not os.path.exists(profile.agent_log) and profile.name != DEFAULT_PROFILE:
            return replace(_UNUSED, progress=_ScanState())
    table = reading.load(path, lambda _: _update_despite_damage(reading))
    if table and (table.schema_version or 0) > NEWEST_KNOWN_SCHEMA:
        message = (
            f"Has schema version {table.schema_version}, and the newest known is "
            f"{NEWEST_KNOWN_SCHEMA}. It is read by column name, so figures may be incomplete."
        )
        reading.report(path, "unknown_version", message)
    if table and table.messages_damaged:
        message = "Its messages are corrupt. Sessions are listed, and dated by their start."
        reading.report(path, "corrupt", message)
    if table and table.missing_counters:
        columns = ", ".join(sorted(COUNTER_COLUMNS[name] for name in table.missing_counters))
        message = f"The sessions table lacks {columns}, so totals leave that out."
        reading.report(path, "unknown_version", message)
    return table


def _update_despite_damage(reading: SessionsReading) -> SessionTable:
    progress = reading.previous.progress if reading.previous else _ScanState()
    # Damaged messages are tried again in case they were repaired, but not in the middle of a scan.
    if progress.messages_damaged and not progress.unread:
        progress = _ScanState()
    try:
        return _update(reading, progress)
    except SourceError as error:
        if error.kind != "corrupt" or progress.messages_damaged:
            raise
        return _update(reading, _ScanState(messages_damaged=True))


def _update(reading: SessionsReading, progress: _ScanState) -> SessionTable:
    name, path = reading.profile.name, reading.profile.state_db
    stamps = progress.compared or DatabaseSource(path).stamps()
    with Database(path) as database:
        source = SessionReader(database, path, progress.messages_damaged)
        now, since = source.position, progress.position or _saved_position(reading, source.position)
        is_small = now.sessions <= FEW_SESSIONS
        if is_small or not since or since.layout != now.layout:
            progress.unread, progress.orphaned_usage = source.ranges(), None
            progress.compared = stamps
            since = now._replace(
                last_session_rowid=now.last_session_rowid - _NEWEST_SESSIONS,
                last_message_id=now.last_message_id - _NEWEST_MESSAGES,
            )
        in_use = source.ids_written_since(since) if not is_small else set()
        in_use |= reading.previous.recent if reading.previous and not is_small else set()
        for ids in batches(in_use, SESSIONS_PER_QUERY):
            _write(reading, source, _differing(reading.index, name, source.lines_of(ids)))
        progress.position = now
        while progress.unread and (is_small or reading.has_time()):
            changed = _differing(reading.index, name, source.lines_in(progress.unread[-1]))
            for number, lines in enumerate(batches(changed, _SESSIONS_PER_WRITE)):
                if number and not (is_small or reading.has_time()):
                    break
                _write(reading, source, lines)
            else:
                progress.unread.pop()
        if progress.unread:
            done = max(1 - len(progress.unread) * SESSIONS_PER_QUERY / now.sessions, 0)
            reading.unfinished(path, done, f"Is being read, {done:.0%} so far, the newest first.")
        else:
            _remove_deleted(reading, source, progress)
            _save_position(reading, now)
        return _describe(reading, source, progress)


def _save_position(reading: SessionsReading, now: Position) -> None:
    if now.sessions > MANY_SESSIONS:
        with reading.index.writing() as tables:
            if tables.state(reading.profile.name, _POSITION, Position) != now:
                tables.set_state(reading.profile.name, _POSITION, now)


def _saved_position(reading: SessionsReading, now: Position) -> Position | None:
    """Returns where an earlier run stopped, unless every session must be compared first."""
    # A command runs no audit, and a second look at damaged messages must be thorough.
    has_audit = reading.scope.core.scheduler.is_started
    if now.sessions <= MANY_SESSIONS or not has_audit or reading.previous:
        return None
    with reading.index.reading() as tables:
        saved = tables.state(reading.profile.name, _POSITION, Position)
        indexed = SessionIndex(tables, reading.profile.name).count()
    is_valid = saved and saved.sessions == indexed and saved.last_message_id <= now.last_message_id
    return saved if is_valid else None


def _write(reading: SessionsReading, source: SessionReader, lines: list[bytes]) -> None:
    if lines:
        rows, name = session_rows(lines, source.messages), reading.profile.name
        with reading.index.writing() as tables:
            SessionWriter(SessionIndex(tables, name), source.missing_counters).write(rows)


def _differing(index: Index, profile: str, lines: list[bytes]) -> list[bytes]:
    by_digest = {digest_of(line): line for line in lines}
    sql = f"SELECT digest FROM sessions WHERE profile = ? AND digest {IN_LIST}"
    with index.reading() as tables:
        known = set(tables.column(sql, profile, as_json([*by_digest])))
    return [line for digest, line in by_digest.items() if digest not in known]


def _remove_deleted(reading: SessionsReading, source: SessionReader, progress: _ScanState) -> None:
    with reading.index.reading() as tables:
        indexed = SessionIndex(tables, reading.profile.name).count()
    if indexed != source.position.sessions or progress.orphaned_usage is None:
        _remove_all_but(reading, source.ids(), source.missing_counters)
        progress.orphaned_usage = source.orphaned_usage()


def _remove_all_but(reading: SessionsReading, kept: set[str], missing: frozenset[str]) -> None:
    name = reading.profile.name
    with reading.index.reading() as tables:
        indexed = tables.column("SELECT id FROM sessions WHERE profile = ?", name)
    for gone in batches((each for each in indexed if each not in kept), SESSIONS_PER_QUERY):
        with reading.index.writing() as tables:
            SessionWriter(SessionIndex(tables, name), missing).write([], gone)


def _describe(
    reading: SessionsReading, source: SessionReader, progress: _ScanState
) -> SessionTable:
    with reading.index.reading() as tables:
        index = SessionIndex(tables, reading.profile.name)
        revision, leases = tables.revision(SESSION_CHANGES, index.profile), source.leases(index.has)
        recent = [*index.active_since(time.time() - OPEN_TURN_HORIZON_S), *leases]
    return SessionTable(
        revision=revision,
        session_count=source.position.sessions,
        layout=source.position.layout,
        recent=frozenset(recent),
        leases=leases,
        orphaned_usage=progress.orphaned_usage or (),
        missing_counters=source.missing_counters,
        schema_version=source.schema_version(),
        messages_damaged=progress.messages_damaged,
        era=source.era,
        last_message_id=source.position.last_message_id,
        progress=progress,
    )


def surviving_sessions(
    core: Core, profile: Profile, ids: Iterable[str | None]
) -> dict[str, SessionRow]:
    """Returns those of these sessions that Hermes still has."""
    if not (wanted := set(filter(None, ids))) or not core.get(SESSIONS, profile, whole=True).value:
        return {}
    with core.index.reading() as tables:
        return SessionIndex(tables, profile.name).rows(wanted)


def outdated_rows(profile: Profile, rows: Sequence[SessionRow]) -> set[str]:
    """Returns the ids of those rows of the index that Hermes has changed since."""
    if rows:
        with suppress(SourceError), Database(profile.state_db) as database:
            lines = SessionReader(database, profile.state_db, False).lines_of([r.id for r in rows])
            digests = set(map(digest_of, lines))
            return {row.id for row in rows if row.digest not in digests}
    return set()


def _audit(core: Core) -> None:
    for profile in core.home.profiles():
        if not (cached := core.cache.peek(SESSIONS, profile)) or cached.result.is_partial:
            core.scheduler.run_again_in(AUDIT_SESSIONS, _AUDIT_WAITS_S)
            continue
        table = core.get(SESSIONS, profile).value
        source = DatabaseSource(profile.state_db)
        stamps = source.stamps()
        if not table or table.session_count <= FEW_SESSIONS or stamps == table.progress.compared:
            continue
        # The collector reports a database that cannot be read.
        with suppress(SourceError):
            if _finds_changes(core, profile, table):
                core.watcher.announce_change(source)
            table.progress.compared = stamps


def _finds_changes(core: Core, profile: Profile, table: SessionTable) -> bool:
    """Compares every session with the index, and queues the changes for the collector."""
    differing = []
    with Database(profile.state_db) as database:
        source = SessionReader(database, profile.state_db, table.messages_damaged)
        for rows in source.ranges():
            core.scheduler.give_way()
            if _differing(core.index, profile.name, source.lines_in(rows)):
                differing.append(rows)
        orphans_differ = source.orphaned_usage() != table.orphaned_usage
    # The ranges go to the front, since a read that is under way takes from the end.
    table.progress.unread[:0] = differing
    if orphans_differ:
        table.progress.orphaned_usage = None
    return bool(differing) or orphans_differ


# `max_age_s` covers a commit that becomes visible long after its last event.
SESSIONS = Collector("sessions", _sources, _read, max_age_s=60)
AUDIT_SESSIONS = Job(
    "audit_sessions",
    _audit,
    topics={"sessions"},
    least_gap_s=1,
    start_after_s=_AUDIT_WAITS_S,
)

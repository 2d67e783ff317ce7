"""Reads each line of a log once, into the index's records and events."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from hermes_watch.core.collector import Collector, Reading, no_sources
from hermes_watch.core.index import placeholders
from hermes_watch.core.sources import LogSource
from hermes_watch.core.tail import Cursor, FollowedFile, Tail
from hermes_watch.errors import SourceError
from hermes_watch.features.logs.tables import LOG_CHANGES, LOGGED_CALLS, OPEN_TURNS
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.logs.events import LogEvent, parse_line
from hermes_watch.hermes.logs.health import HealthLine, health_lines
from hermes_watch.hermes.logs.owners import OpenTurns, Reviews
from hermes_watch.hermes.logs.plugin_events import parse_plugin_line
from hermes_watch.hermes.logs.records import LEVELS, RECORD_START, fault_id, wall_seconds

# The Logs page goes back this far into a file that it has not seen before. Calls count beyond it.
MAX_LISTED_BYTES = 64 * 2**20
MAX_RECORD_BYTES = 2**18


class LogFile(NamedTuple):
    key: int
    """This is its number in the index."""
    id: str
    """The id stays the same when rotation renames the file."""
    log: Path
    skipped_bytes: int
    read_bytes: int


@dataclass
class _ReadPosition:
    """This says how far a log has been read. It is saved in one transaction with the lines."""

    cursors: dict[str, Cursor] = field(default_factory=dict)
    reviews: Reviews = field(default_factory=Reviews)
    turns: OpenTurns = field(default_factory=OpenTurns)


def _follow(reading: Reading[list[LogFile]], path: Path) -> list[LogFile]:
    """Indexes the log's new lines, and returns the files that can be read, oldest first."""
    with reading.index.reading() as tables:
        place = tables.state(reading.profile.name, path.name, _ReadPosition) or _ReadPosition()
    tail, listed = Tail(path, place.cursors, is_log=True), []
    try:
        with tail.open() as files:
            place.cursors = tail.cursors
            known = _register(reading, tail, files, place)
            has_time = True
            for file in files:
                blocks = file.blocks()
                while file.cursor.offset < file.size and (has_time := reading.has_time()):
                    if not (block := next(blocks, None)):
                        break
                    _take_block(reading, known[file.id], file, *block, place)
                listed.append(known[file.id]._replace(read_bytes=file.cursor.offset))
                if not has_time and file.cursor.offset < file.size:
                    done = sum(f.cursor.offset for f in files) / sum(f.size for f in files)
                    reading.unfinished(path, done, f"Is being read, {done:.0%} so far.")
    except SourceError as error:
        tail.failure = error
    if tail.failure:
        reading.report(path, tail.failure.kind, str(tail.failure))
    return listed


def _register(
    reading: Reading[list[LogFile]], tail: Tail, files: Sequence[FollowedFile], place: _ReadPosition
) -> dict[str, LogFile]:
    """Forgets the files that are gone or were cut short, and adds the new ones."""
    profile, log = reading.profile.name, tail.path.name
    at_start = {file.id for file in files if not file.cursor.offset}
    listing = "SELECT key, id, skipped_bytes, records FROM log_files WHERE profile = ? AND log = ?"
    with reading.index.writing() as tables:
        for key, file_id, skipped_bytes, records in tables.rows(listing, profile, log):
            is_gone = not tail.failure and all(file.id != file_id for file in files)
            if is_gone or (file_id in at_start and (records or skipped_bytes)):
                sql = "SELECT DISTINCT session_id FROM log_events WHERE file = ?"
                tables.note_changes(LOG_CHANGES, profile, filter(None, tables.column(sql, key)))
                tables.run("DELETE FROM log_files WHERE key = ?", key)
                place.cursors.pop(file_id, None)
                tables.set_state(profile, log, place)
        present = {row[1] for row in tables.rows(listing, profile, log)}
        tables.run_for_each(
            "INSERT INTO log_files (profile, log, id, skipped_bytes) VALUES (?, ?, ?, ?)",
            [
                (profile, log, file.id, max(file.size - MAX_LISTED_BYTES, 0))
                for file in files
                if file.id not in present
            ],
        )
        rows = tables.rows(listing, profile, log)
    return {
        file_id: LogFile(key, file_id, tail.path, skipped, 0) for key, file_id, skipped, _ in rows
    }


def _take_block(
    reading: Reading[list[LogFile]],
    log_file: LogFile,
    file: FollowedFile,
    offset: int,
    block: bytes,
    place: _ReadPosition,
) -> None:
    profile, key = reading.profile.name, log_file.key
    is_plugins = log_file.log == reading.profile.plugin_log
    events = _events(reading, log_file.log, block, place)
    health = _health(block, events) if log_file.log == reading.profile.agent_log else []
    records, continued = [], 0
    if offset + len(block) > log_file.skipped_bytes and not is_plugins:
        with reading.index.reading() as tables:
            sql = "SELECT max(offset) FROM log_records WHERE file = ?"
            last = None if RECORD_START.match(block) else tables.value(sql, key)
        start = offset
        if last is not None:
            # More of the last record's traceback has arrived, so that record is read again.
            start, continued = last, 1
            block = file.read(last, min(offset - last, MAX_RECORD_BYTES)) + block
        records = list(_records(block, start, file.cursor.offset))
    with reading.index.writing() as tables:
        tables.run_for_each(f"REPLACE INTO log_records VALUES ({key}, ?, ?, ?, ?, ?, ?)", records)
        added = len(events) if is_plugins else len(records) - continued
        tables.run("UPDATE log_files SET records = records + ? WHERE key = ?", added, key)
        tables.run_for_each(
            f"INSERT INTO log_events VALUES (NULL, {key}, ?, {placeholders(LogEvent._fields)})",
            [(profile, *event) for event in events],
        )
        tables.run_for_each(
            f"INSERT INTO log_failures VALUES ({key}, ?, {placeholders(HealthLine._fields)})",
            [(profile, *line) for line in health if line.error is not None],
        )
        successes = {line[:2]: line.wall_s for line in health if line.error is None}
        tables.run_for_each(
            "REPLACE INTO log_successes VALUES (?, ?, ?, ?)",
            [(profile, *subject, wall_s) for subject, wall_s in successes.items()],
        )
        sessions = dict.fromkeys(event.session_id for event in events if not event.is_review)
        tables.note_changes(LOG_CHANGES, profile, filter(None, sessions))
        tables.set_state(profile, log_file.log.name, place)
        if events:
            place.turns.forget_silent()
            tables.set_state(profile, OPEN_TURNS[is_plugins], place.turns)
        calls = sum(event.kind == "call" for event in events)
        tables.set_state(
            profile, LOGGED_CALLS, (tables.state(profile, LOGGED_CALLS, int) or 0) + calls
        )


def _events(
    reading: Reading[list[LogFile]], log: Path, block: bytes, place: _ReadPosition
) -> list[LogEvent]:
    lines = block.split(b"\n")
    if log == reading.profile.plugin_log:
        return list(_followed(map(parse_plugin_line, lines), place.turns))
    if log != reading.profile.agent_log:
        return []
    return [
        event._replace(is_review=True) if place.reviews.follow(event) else event
        for event in _followed(map(parse_line, lines), place.turns)
    ]


def _followed(events: Iterable[LogEvent | None], turns: OpenTurns) -> Iterator[LogEvent]:
    return filter(None, map(turns.follow, filter(None, events)))


def _health(block: bytes, events: Sequence[LogEvent]) -> list[HealthLine]:
    """Returns the failures and the successes in order of time. A model call is a success."""
    calls = (event for event in events if event.kind == "call")
    answers = (HealthLine("provider", call.provider or "unknown", call.wall_s) for call in calls)
    return sorted([*health_lines(block), *answers], key=attrgetter("wall_s"))


def _records(data: bytes, first_offset: int, end_offset: int) -> Iterator[tuple[object, ...]]:
    """Yields table rows. Offsets count from the end, as `data` can lack part of a long record."""
    starts: list[re.Match[bytes] | None] = [*RECORD_START.finditer(data)]
    if not RECORD_START.match(data):
        starts.insert(0, None)
    edges = [*(start.start() if start else 0 for start in starts), len(data)]
    offsets = [first_offset, *(end_offset - len(data) + edge for edge in edges[1:])]
    for number, start in enumerate(starts):
        level = LEVELS[start["level"].decode()] if start else 0
        session = start and (start["session"] or start["named"])
        is_fault = level >= LEVELS["WARNING"]
        yield (
            offsets[number],
            offsets[number + 1] - offsets[number],
            wall_seconds(start) if start else 0,
            level,
            session.decode(errors="replace") if session else None,
            fault_id(level, data[edges[number] : edges[number + 1]]) if is_fault else None,
        )


def _log_collector(path_in: Callable[[Profile], Path]) -> Collector[list[LogFile]]:
    return Collector(
        None,
        lambda scope: [LogSource(path_in(scope.profile))],
        lambda reading: _follow(reading, path_in(reading.profile)),
    )


AGENT_LOG = _log_collector(lambda profile: profile.agent_log)
ERROR_LOG = _log_collector(lambda profile: profile.agent_log.with_name("errors.log"))
PLUGIN_LOG = _log_collector(lambda profile: profile.plugin_log)


class Logs(NamedTuple):
    agent: list[LogFile]
    errors: list[LogFile]


def _read(reading: Reading[Logs]) -> Logs:
    logs = Logs(reading.use(AGENT_LOG), reading.use(ERROR_LOG))
    for path in dict.fromkeys(file.log for files in logs for file in files if file.skipped_bytes):
        message = f"Only the last {MAX_LISTED_BYTES >> 20} MiB of each file are read."
        reading.report(path, "too_large", message)
    return logs


LOGS = Collector("logs", no_sources, _read, uses=[AGENT_LOG, ERROR_LOG])

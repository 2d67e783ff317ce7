"""The records of several profiles' logs, newest first, and the repeats among them."""

import heapq
import math
import time
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, Literal, NamedTuple

from pydantic import Field

from hermes_watch.core.collector import Result
from hermes_watch.core.core import Core
from hermes_watch.core.index import IN_LIST, Tables, as_json
from hermes_watch.core.model import Model, Time
from hermes_watch.core.paging import Key, Paging, Slice
from hermes_watch.core.recent import Recent
from hermes_watch.core.tail import Tail
from hermes_watch.features.logs.collector import MAX_RECORD_BYTES, LogFile, Logs
from hermes_watch.features.logs.tables import FIRST_TIME
from hermes_watch.hermes.clock import offset_in, offsets_in, real_time, repeated_span, wall_time
from hermes_watch.hermes.logs.records import LEVELS, record_text
from hermes_watch.hermes.word_search import holds_all
from hermes_watch.units import HOUR_S

DEFAULT_LIMIT = 200
_LEVEL_NAMES = {number: name for name, number in LEVELS.items()}
_COLUMNS = "offset, size, wall_s, level, session_id, fault"
_IS_FAULT = "fault IS NOT NULL"
_REMEMBERED_MATCHES, _REMEMBERED_GROUPS = 500_000, 1000
# No file is this long, so one number can give a record's file and its offset.
_FILE_SPAN = 2**48
_RECORDS_PER_QUERY = 2000
# Several processes write to one log, so its times can be this far out of order.
_DISORDER_S = 60

GroupSort = Literal["level", "count", "last_at"]
PagePositions = Mapping[str, tuple[str, int]]
"""This holds the file and offset of each profile's next record. Rotation changes neither."""


class LogRecord(Model):
    id: str
    profile: str
    file: str = Field(
        description="agent.log, or errors.log for a warning that is older than all of agent.log."
    )
    at: Time | None
    level: str | None = Field(description="Null for lines that come before a file's first record.")
    logger: str | None
    session_id: str | None
    message: str
    detail: str | None = Field(description="The lines after the first, such as a traceback.")
    truncated: bool
    group: str | None = Field(description="Shared by the repeats of a warning or an error.")


class LogGroup(Model):
    id: str
    profile: str
    count: int
    session_count: int = Field(description="How many sessions it was logged in.")
    first_at: Time | None
    last_at: Time | None
    latest: LogRecord


@dataclass(frozen=True)
class LogFilter:
    level: int = 0
    """This is the lowest level that passes."""
    words: tuple[str, ...] = ()
    """The words are case-folded, and a record must hold them all."""
    sessions: frozenset[str] | None = None
    fault: str | None = None
    since: float | None = None
    until: float | None = None


class IndexedRecord(NamedTuple):
    """This holds where a record is, and what the index knows of it."""

    query: "LogQuery"
    file: LogFile
    offset: int
    size: int
    wall_s: float
    level: int
    session_id: str | None
    fault: str | None

    @property
    def at(self) -> datetime | None:
        wall = datetime.fromtimestamp(round(self.wall_s, 3), UTC)
        fold = self.offset >= self.query.set_back_at(self.file, self.wall_s)
        local = wall.replace(tzinfo=self.query.zone, fold=int(fold))
        return local.astimezone(UTC) if self.wall_s else None

    @property
    def seconds(self) -> float:
        return at.timestamp() if (at := self.at) else 0


class Repeats(NamedTuple):
    """The records of one warning or error."""

    key: Key
    first: IndexedRecord
    last: IndexedRecord
    records: int
    sessions: int


class HourOfRecords(NamedTuple):
    records: int
    first_at: float


@dataclass(frozen=True)
class LogQuery:
    """This reads one profile's log through a filter."""

    tables: Tables
    profile: str
    logs: Logs
    zone: tzinfo
    """This is the writer's zone, which the log does not name."""
    wanted: LogFilter
    searches: Recent[object, tuple[int, Sequence[int]]]
    groupings: Recent[object, Slice[Any]]

    def count(self) -> int:
        total = 0
        for file, source, arguments in self._files:
            sql = f"SELECT count(*) FROM {source}"
            if not arguments:
                sql = f"SELECT records FROM log_files WHERE key = {file.key}"
            total += self.tables.value(sql, *arguments) or 0
        return total

    def newest(self, most: int = -1, place: tuple[str, int] | None = None) -> list[IndexedRecord]:
        """Returns up to `most` records, or all of them, from `place` backwards."""
        found: list[IndexedRecord] = []
        for file, source, arguments in self._files:
            if (place and file.id != place[0]) or len(found) == most:
                continue
            rows = self.tables.rows(
                f"SELECT {_COLUMNS} FROM {source} AND offset <= ? ORDER BY offset DESC LIMIT ?",
                *(*arguments, place[1] if place else math.inf, max(most - len(found), -1)),
            )
            found += [IndexedRecord(self, file, *row) for row in rows]
            place = None
        return found

    def faults(self) -> dict[str, tuple[int, IndexedRecord]]:
        """Returns how often each warning or error was logged, and its last record."""
        found: dict[str, tuple[int, IndexedRecord]] = {}
        for file, source, arguments in self._files:
            sql = f"SELECT max(offset), count(*), {_COLUMNS} FROM {source} GROUP BY fault"
            for _, count, *row in self.tables.rows(sql, *arguments):
                later, record = found.get(row[-1], (0, IndexedRecord(self, file, *row)))
                found[row[-1]] = later + count, record
        return found

    def by_hour(self, now: float) -> dict[int, HourOfRecords]:
        """Groups the records by how many whole hours ago they were logged."""
        hours: dict[int, HourOfRecords] = {}
        ago = f"max(CAST(({wall_time(self.zone, now)} - wall_s) / {HOUR_S} AS INTEGER), 0)"
        for _, source, arguments in self._files:
            sql = f"SELECT {ago}, count(*), min(wall_s) FROM {source} AND wall_s GROUP BY 1"
            for hour, count, first_s in self.tables.rows(sql, *arguments):
                later = hours[hour].records if hour in hours else 0
                hours[hour] = HourOfRecords(later + count, real_time(self.zone, first_s))
        return hours

    def begins_at(self) -> float | None:
        """Returns the time of the log's first record, whatever the filter."""
        files = (*self.logs.agent, *self.logs.errors)
        starts = (self.tables.value(FIRST_TIME, file.key) for file in files)
        first_s = min(filter(None, starts), default=None)
        return first_s and real_time(self.zone, first_s)

    def set_back_at(self, file: LogFile, wall_s: float) -> int:
        """Returns the offset in the file from which the clock shows this time a second time."""
        if not (span := repeated_span(self.zone, wall_s)):
            return _FILE_SPAN
        if span not in self._set_backs:
            self._set_backs[span] = dict(self._find_set_backs(span))
        return self._set_backs[span].get(file.key, _FILE_SPAN)

    @cached_property
    def _set_backs(self) -> dict[tuple[float, float], dict[int, int]]:
        return {}

    def _find_set_backs(self, span: tuple[float, float]) -> Iterator[tuple[int, int]]:
        """The lines are in the order of their writing, so their times jump back with the clock."""
        sql = "SELECT offset, wall_s FROM log_records WHERE file = ? AND wall_s >= ? AND wall_s < ?"
        for files in self.logs:
            records = (
                (number, *row)
                for number, file in enumerate(files)
                for row in self.tables.rows(f"{sql} ORDER BY offset", file.key, *span)
            )
            for (_, _, before_s), (number, offset, wall_s) in pairwise(records):
                if wall_s < before_s - _DISORDER_S:
                    yield files[number].key, offset
                    yield from ((newer.key, 0) for newer in files[number + 1 :])
                    break

    def repeats(self, paging: Paging, sort: GroupSort) -> Slice[Repeats]:
        """Returns the groups that can be on the page. They are found again after a new record."""
        last = "SELECT offset, size FROM {} ORDER BY offset DESC LIMIT 1"
        newest = [self.tables.rows(last.format(source), *given) for _, source, given in self._files]
        files = [(file.id, *rest) for file, *rest in self._files]
        inputs = paging, sort, self.profile, self.zone, as_json([files, newest])
        found = self.groupings.get(inputs) or self.groupings.keep(inputs, self._group(paging, sort))

        def record(number: int, *columns: Any) -> IndexedRecord:
            return IndexedRecord(self, self._files[number][0], *columns)

        return found.map(lambda row: Repeats(row[0], record(*row[1]), record(*row[2]), *row[3:]))

    def _group(self, paging: Paging, sort: GroupSort) -> Slice[Any]:
        if not self._files:
            return Slice([], 0, None)
        records = " UNION ALL ".join(
            f"SELECT {number} AS number, {_COLUMNS} FROM {source}"
            for number, (_, source, _) in enumerate(self._files)
        )
        arguments = [argument for _, _, own in self._files for argument in own]

        def groups(end: str, count: str, where: str = "1") -> str:
            """SQLite takes the plain columns from the row that has the minimum or the maximum."""
            return (
                f"SELECT {end}(offset - number * {_FILE_SPAN}), count({count}) AS count, number, "
                f"{_COLUMNS} FROM ({records}) WHERE {where} GROUP BY fault"
            )

        # One offset for all times is enough to put profiles with different clocks in order.
        seconds = f"round(wall_s, 3) - {offset_in(self.zone, time.time())}"
        key = "0" if sort == "last_at" else sort, seconds, "name", "fault"
        rest = f"FROM ({groups('max', '*')}), (SELECT ? AS name)"
        keys = paging.keys_from(
            self.tables, key, rest, [*arguments, self.profile], True, DEFAULT_LIMIT
        )
        shown = f"fault {IN_LIST}", as_json([each[-1] for each in keys])
        firsts, lasts = (
            {row[-1]: row for row in self.tables.rows(sql, *arguments, shown[1])}
            for sql in (
                groups("min", "*", shown[0]),
                groups("max", "DISTINCT session_id", shown[0]),
            )
        )
        ends = ((each, firsts[each[-1]], lasts[each[-1]]) for each in keys)
        total = self.tables.value(f"SELECT count(DISTINCT fault) FROM ({records})", *arguments)
        return Slice([(each, a[2:], b[2:], a[1], b[1]) for each, a, b in ends], total, None)

    @cached_property
    def _files(self) -> list[tuple[LogFile, str, list[object]]]:
        """Returns the files, newest first, each with the SQL and the arguments of its records."""
        starts = (self.tables.value(FIRST_TIME, file.key) for file in self.logs.agent)
        # errors.log repeats agent.log, so only its older records count.
        errors_until = next(filter(None, starts), None)
        found = []
        for files, end in (self.logs.agent, None), (self.logs.errors, errors_until):
            for file in reversed(files):
                tests = self._tests() | {"? > wall_s": end}
                tests |= self._time_test(file, ">=", self.wanted.since)
                tests |= self._time_test(file, "<", self.wanted.until)
                if self.wanted.words and not self._has_no_faults(*_source(file, tests)):
                    tests[f"offset {IN_LIST}"] = as_json([*self._holding_words(file)])
                found.append((file, *_source(file, tests)))
        return found

    def _has_no_faults(self, source: str, arguments: list[object]) -> bool:
        """This is quick to ask, and saves searching a file that lies outside the period."""
        sql = f"SELECT 1 FROM {source} LIMIT 1"
        return _IS_FAULT in source and not self.tables.value(sql, *arguments)

    def _tests(self) -> dict[str, object]:
        wanted, are_faults = self.wanted, self.wanted.level >= LEVELS["WARNING"]
        return {
            f"{_IS_FAULT} AND level >= ?" if are_faults else "level >= ?": wanted.level or None,
            f"session_id {IN_LIST}": wanted.sessions and as_json([*wanted.sessions]),
            "fault = ?": wanted.fault,
        }

    def _holding_words(self, file: LogFile) -> Sequence[int]:
        """Returns the offsets of the matches. A repeated search reads only newer records."""
        key = file.key, file.id, replace(self.wanted, since=None, until=None)
        start, known = self.searches.get(key) or (0, ())
        # The last record is searched again, since it may have grown.
        offsets = array("q", known[: bisect_left(known, start)])
        source, arguments = _source(file, self._tests())
        sql = f"SELECT offset, size FROM {source} AND offset >= ? ORDER BY offset"
        following = start
        with _opened(file) as read:
            while rows := self.tables.rows(
                f"{sql} LIMIT {_RECORDS_PER_QUERY}", *arguments, following
            ):
                offsets.extend(
                    offset
                    for offset, size in rows
                    if holds_all(read(offset, size).decode(errors="replace"), self.wanted.words)
                )
                start, following = rows[-1][0], rows[-1][0] + 1
        return self.searches.keep(key, (start, offsets))[1]

    def _time_test(self, file: LogFile, operator: str, at: float | None) -> dict[str, object]:
        wall_s = None if at is None else wall_time(self.zone, at)
        if wall_s is None or not (span := repeated_span(self.zone, wall_s)):
            return {f"wall_s {operator} ?": wall_s}
        first, second = offsets_in(self.zone, wall_s)
        is_later = f"wall_s >= {span[1]} OR offset >= {self.set_back_at(file, wall_s)}"
        return {f"wall_s - CASE WHEN {is_later} THEN {second} ELSE {first} END {operator} ?": at}


def _source(file: LogFile, tests: Mapping[str, object]) -> tuple[str, list[object]]:
    """Returns a table and its conditions. Left to choose, SQLite reads every record for faults."""
    given = {test: argument for test, argument in tests.items() if argument is not None}
    where = " AND ".join([f"file = {file.key}", *given])
    index = " INDEXED BY log_faults" * (_IS_FAULT in where)
    return f"log_records{index} WHERE {where}", list(given.values())


def _searches(core: Core) -> Recent[object, tuple[int, Sequence[int]]]:
    return Recent(_REMEMBERED_MATCHES, lambda search: 1000 + len(search[1]))


def _groupings(core: Core) -> Recent[object, Slice[Any]]:
    return Recent(_REMEMBERED_GROUPS, lambda groups: 20 + len(groups.items))


@contextmanager
def querying_logs(
    core: Core, results: Sequence[Result[Logs]], wanted: LogFilter
) -> Iterator[list[LogQuery]]:
    zones = [core.log_zone(each.profile) for each in results]
    remembered = core.service(_searches), core.service(_groupings)
    with core.index.reading() as tables:
        yield [
            LogQuery(tables, each.profile.name, each.value, zone, wanted, *remembered)
            for each, zone in zip(results, zones, strict=True)
        ]


def newest_records(
    queries: Sequence[LogQuery], places: PagePositions | None, limit: int
) -> tuple[list[IndexedRecord], PagePositions]:
    """Returns a page, and where the next one starts."""
    queries = [query for query in queries if places is None or query.profile in places]
    lists = [query.newest(limit + 1, (places or {}).get(query.profile)) for query in queries]
    page = list(islice(heapq.merge(*lists, key=lambda found: -found.seconds), limit))
    taken = Counter(found.query.profile for found in page)
    following = {
        query.profile: (found.file.id, found.offset)
        for query, own in zip(queries, lists, strict=True)
        for found in own[taken[query.profile] :][:1]
    }
    return page, following


def as_groups(groups: Sequence[Repeats]) -> list[LogGroup]:
    return [
        LogGroup(
            id=latest.group or "",
            profile=latest.profile,
            count=group.records,
            session_count=group.sessions,
            first_at=group.first.at,
            last_at=latest.at,
            latest=latest,
        )
        for group, latest in zip(groups, as_records([g.last for g in groups]), strict=True)
    ]


def as_records(page: Sequence[IndexedRecord]) -> list[LogRecord]:
    with ExitStack() as stack:
        readers = {file: stack.enter_context(_opened(file)) for file in {f.file for f in page}}
        return [_record(found, readers[found.file](found.offset, found.size)) for found in page]


@contextmanager
def _opened(log_file: LogFile) -> Iterator[Callable[[int, int], bytes]]:
    """Reads a record by its offset and size. A file that rotation has just deleted gives none."""
    with Tail(log_file.log, is_log=True).open() as files:
        file = next((each for each in files if each.id == log_file.id), None)
        yield lambda offset, size: file.read(offset, min(size, MAX_RECORD_BYTES)) if file else b""


def _record(found: IndexedRecord, record: bytes) -> LogRecord:
    text = record_text(record)
    return LogRecord(
        id=f"{found.file.id}-{found.offset}",
        profile=found.query.profile,
        file=found.file.log.name,
        at=found.at,
        level=_LEVEL_NAMES.get(found.level),
        logger=text.logger,
        session_id=found.session_id,
        message=text.message,
        detail=text.detail,
        truncated=found.size > MAX_RECORD_BYTES,
        group=found.fault,
    )

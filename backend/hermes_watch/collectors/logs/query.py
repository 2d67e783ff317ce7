"""The records of several profiles' logs, newest first, and the repeats among them."""

import heapq
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from hermes_watch.collectors.logs.index import Log
from hermes_watch.hermes.logs.index import MAX_RECORD_BYTES, LogFile, LogFilter
from hermes_watch.hermes.logs.records import LEVELS, record_text
from hermes_watch.model import Model, Time

_LEVEL_NAMES = {number: name for name, number in LEVELS.items()}

Places = Mapping[str, tuple[str, int]]
"""By profile, the file and offset of the next record. Rotation changes neither."""


class LogRecord(Model):
    id: str
    profile: str
    file: str
    """agent.log, or errors.log for a warning that is older than all of agent.log."""
    at: Time | None
    level: str | None
    """Null for lines that come before a file's first record."""
    logger: str | None
    session_id: str | None
    message: str
    detail: str | None
    """The lines after the first, such as a traceback."""
    truncated: bool
    group: str | None
    """Shared by the repeats of a warning or an error."""


class LogGroup(Model):
    id: str
    profile: str
    count: int
    session_count: int
    """How many sessions it was logged in."""
    first_at: Time | None
    last_at: Time | None
    latest: LogRecord


@dataclass(frozen=True)
class LogView:
    """One profile's log under a filter. Its lock must be held."""

    profile: str
    log: Log
    zone: tzinfo
    """The writer's, which the log does not name."""
    wanted: LogFilter

    @cached_property
    def matches(self) -> list[tuple[LogFile, Sequence[int]]]:
        return list(self.log.matching(self.wanted))

    def newest_first(self, place: tuple[str, int] | None = None) -> Iterator["Found"]:
        for file, numbers in self.matches:
            end = len(numbers)
            if place:
                if file.id != place[0]:
                    continue
                end, place = bisect_right(numbers, place[1], key=file.offsets.__getitem__), None
            yield from (Found(self, file, numbers[index]) for index in reversed(range(end)))


class Found(NamedTuple):
    view: LogView
    file: LogFile
    number: int

    @property
    def at(self) -> datetime | None:
        wall_s = self.file.walls_s[self.number]
        wall = datetime.fromtimestamp(round(wall_s, 3), UTC)
        return wall.replace(tzinfo=self.view.zone).astimezone(UTC) if wall_s else None

    @property
    def level(self) -> int:
        return self.file.levels[self.number]

    @property
    def seconds(self) -> float:
        return at.timestamp() if (at := self.at) else 0


@dataclass
class Repeats:
    id: str
    first: Found
    last: Found
    count: int
    sessions: set[str | None]


def during(wanted: LogFilter, zone: tzinfo, since: float | None, until: float | None) -> LogFilter:
    def on_the_wall(seconds: float | None) -> float | None:
        if seconds is None:
            return None
        bounded = min(max(seconds, 1), 10**10)
        return datetime.fromtimestamp(bounded, zone).replace(tzinfo=UTC).timestamp()

    return replace(wanted, since_wall_s=on_the_wall(since), until_wall_s=on_the_wall(until))


def newest(
    views: Sequence[LogView], places: Places | None, limit: int
) -> tuple[list[Found], Places]:
    """A page, and where the next one starts."""
    views = [view for view in views if places is None or view.profile in places]
    starts = [(places or {}).get(view.profile) for view in views]
    streams = (view.newest_first(start) for view, start in zip(views, starts, strict=True))
    page = list(islice(heapq.merge(*streams, key=lambda found: -found.seconds), limit))
    taken = Counter(found.view.profile for found in page)
    following = {
        view.profile: (found.file.id, found.file.offsets[found.number])
        for view, start in zip(views, starts, strict=True)
        if (found := next(islice(view.newest_first(start), taken[view.profile], None), None))
    }
    return page, following


def repeats(view: LogView) -> list[Repeats]:
    groups: dict[str, Repeats] = {}
    for found in view.newest_first():
        if fault := found.file.faults[found.number]:
            if (group := groups.get(fault)) is None:
                group = groups[fault] = Repeats(fault, found, found, 0, set())
            group.first, group.count = found, group.count + 1
            group.sessions.add(found.file.sessions[found.number])
    return list(groups.values())


def as_groups(groups: Sequence[Repeats]) -> list[LogGroup]:
    return [
        LogGroup(
            id=group.id,
            profile=latest.profile,
            count=group.count,
            session_count=len(group.sessions - {None}),
            first_at=group.first.at,
            last_at=latest.at,
            latest=latest,
        )
        for group, latest in zip(groups, as_records([g.last for g in groups]), strict=True)
    ]


def as_records(page: Sequence[Found]) -> list[LogRecord]:
    numbers = defaultdict(list)
    for found in page:
        numbers[found.file].append(found.number)
    texts = {file: iter(file.records(wanted)) for file, wanted in numbers.items()}
    return [_record(found, next(texts[found.file])) for found in page]


def _record(found: Found, record: bytes) -> LogRecord:
    view, file, number = found
    text = record_text(record)
    return LogRecord(
        id=f"{file.id}-{file.offsets[number]}",
        profile=view.profile,
        file=file.log.name,
        at=found.at,
        level=_LEVEL_NAMES.get(found.level),
        logger=text.logger,
        session_id=file.sessions[number],
        message=text.message,
        detail=text.detail,
        truncated=file.size_of(number) > MAX_RECORD_BYTES,
        group=file.faults[number],
    )

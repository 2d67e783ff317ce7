"""Where each record of a log lies. The text stays on disk, and only what is new gets read."""

import hashlib
import sys
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from hermes_watch.hermes.logs.follower import MAX_BYTES_PER_FILE, Identity, open_logs
from hermes_watch.hermes.logs.records import LEVELS, RECORD_START, fault_id, wall_seconds
from hermes_watch.hermes.word_search import holds_all
from hermes_watch.problems import SourceError

MAX_RECORD_BYTES = 2**18
_KEPT_FILTERS = 8


@dataclass(frozen=True)
class LogFilter:
    level: int = 0
    """The least."""
    words: tuple[str, ...] = ()
    """Case-folded."""
    sessions: frozenset[str] | None = None
    fault: str | None = None
    since_wall_s: float | None = None
    until_wall_s: float | None = None


class LogFile:
    """One column for each fact, since a log holds 100,000 records."""

    def __init__(self, log: Path, identity: Identity, start: int) -> None:
        self.log, self._identity = log, identity
        self.id = hashlib.blake2b(repr(identity).encode(), digest_size=4).hexdigest()
        self.skipped_bytes = self.end = start
        self.offsets, self.walls_s, self.levels = array("q"), array("d"), bytearray()
        self.sessions: list[str | None] = []
        self.faults: list[str | None] = []
        self._matches: dict[LogFilter, tuple[int, array[int]]] = {}

    def catch_up(self, file: BinaryIO, size: int) -> None:
        if size == self.end:
            return
        # The last record is read again, since more of its traceback may have arrived.
        base = self.offsets[-1] if self.offsets else self.end
        file.seek(base)
        data = file.read(size - base)
        data = data[: data.rfind(b"\n") + 1]
        for column in self.offsets, self.walls_s, self.levels, self.sessions, self.faults:
            del column[-1:]
        start = RECORD_START.match(data)
        offset = 0
        while offset < len(data):
            following = RECORD_START.search(data, data.index(b"\n", offset) + 1)
            end = following.start() if following else len(data)
            level = LEVELS[start["level"].decode()] if start else 0
            session = start and (start["session"] or start["named"])
            is_fault = level >= LEVELS["WARNING"]
            self.offsets.append(base + offset)
            self.walls_s.append(wall_seconds(start) if start else 0)
            self.levels.append(level)
            self.sessions.append(sys.intern(session.decode(errors="replace")) if session else None)
            self.faults.append(sys.intern(fault_id(level, data[offset:end])) if is_fault else None)
            start, offset = following, end
        self.end = base + len(data)

    def matching(self, wanted: LogFilter) -> Sequence[int]:
        """The numbers of its records. Asked again, it looks only at the newer ones."""
        if wanted == LogFilter():
            return range(len(self.offsets))
        seen, numbers = self._matches.pop(wanted, (0, array("q")))
        del numbers[bisect_left(numbers, seen) :]
        fresh = [n for n in range(seen, len(self.offsets)) if self._fits(n, wanted)]
        if wanted.words and fresh:
            with self._opened() as file:
                texts = (self._read(file, n).decode(errors="replace") for n in fresh)
                fresh = [
                    number
                    for number, text in zip(fresh, texts, strict=True)
                    if holds_all(text, wanted.words)
                ]
        numbers.extend(fresh)
        self._matches[wanted] = max(len(self.offsets) - 1, 0), numbers
        if len(self._matches) > _KEPT_FILTERS:
            del self._matches[next(iter(self._matches))]
        return numbers

    def records(self, numbers: Sequence[int]) -> list[bytes]:
        with self._opened() as file:
            return [self._read(file, number) for number in numbers]

    def size_of(self, number: int) -> int:
        is_last = number + 1 == len(self.offsets)
        return (self.end if is_last else self.offsets[number + 1]) - self.offsets[number]

    def _fits(self, number: int, wanted: LogFilter) -> bool:
        return (
            self.levels[number] >= wanted.level
            and (wanted.sessions is None or self.sessions[number] in wanted.sessions)
            and wanted.fault in (None, self.faults[number])
            and (wanted.since_wall_s is None or self.walls_s[number] >= wanted.since_wall_s)
            and (wanted.until_wall_s is None or self.walls_s[number] < wanted.until_wall_s)
        )

    def _read(self, file: BinaryIO, number: int) -> bytes:
        file.seek(self.offsets[number])
        return file.read(min(self.size_of(number), MAX_RECORD_BYTES))

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        """Under whatever name it has by now; empty if rotation has just deleted it."""
        try:
            for file, identity, _ in open_logs(self.log):
                if identity == self._identity:
                    yield file
                    return
            yield BytesIO()
        except OSError as error:
            raise SourceError.from_os(error) from None


class LogIndex:
    """A log with its rotated copies. It is not safe across threads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files: dict[Identity, LogFile] = {}
        """Oldest first."""

    def catch_up(self) -> None:
        files = {}
        for file, identity, size in open_logs(self.path):
            known = self.files.get(identity)
            if known is None or not 0 <= size - known.end <= MAX_BYTES_PER_FILE:
                known = LogFile(self.path, identity, max(size - MAX_BYTES_PER_FILE, 0))
            try:
                known.catch_up(file, size)
            except OSError as error:
                raise SourceError.from_os(error) from None
            files[identity] = known
        self.files = files

    def first_wall_s(self) -> float | None:
        return next((at for file in self.files.values() for at in file.walls_s if at), None)

"""The model calls in agent.log and its rotated copies, from a cursor that can be stored."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from hermes_watch.hermes.files import stat_file
from hermes_watch.hermes.logs.events import ApiCall, Reviews, parse_line
from hermes_watch.hermes.logs.follower import rotated_copies
from hermes_watch.hermes.values import as_epoch
from hermes_watch.problems import SourceError
from hermes_watch.store.ledger import Call

_LINE_BYTES = 2**20
_SAMPLE_BYTES = 256


class FilePlace(NamedTuple):
    """How far a file was read. It is known by its content, which outlasts a rename or a copy."""

    offset: int
    tail_bytes: int
    digest: int
    """Of the start of its first line, and the end of the line before `offset`."""


@dataclass
class LogCursor:
    places: list[FilePlace] = field(default_factory=list)
    reviews: Reviews = field(default_factory=Reviews)

    def new_calls(self, log: Path) -> Iterator[Call]:
        """Oldest first. A file that is not recognised is read whole, so a call can come again."""
        reached: list[FilePlace] = []
        failure = None
        with ExitStack() as stack:
            # A writer only moves to a newer file. Sizes taken newest first keep its lines in order.
            files = []
            for path in reversed(rotated_copies(log)):
                try:
                    stat_file(path)
                    with suppress(FileNotFoundError):
                        file = stack.enter_context(path.open("rb"))
                        files.append((file, os.fstat(file.fileno()).st_size))
                except SourceError as error:
                    failure = error
                except OSError as error:
                    failure = SourceError.from_os(error)
            for file, size in reversed(files):
                try:
                    yield from self._read(file, size, reached)
                except OSError as error:
                    failure = SourceError.from_os(error)
        self.places = reached
        if failure:
            raise failure

    def _read(self, file: BinaryIO, size: int, reached: list[FilePlace]) -> Iterator[Call]:
        head = file.readline(_SAMPLE_BYTES)
        offset, tail = self._resume(file, head)
        file.seek(offset)
        while offset < size:
            line = file.readline(_LINE_BYTES)
            if not line.endswith(b"\n") and len(line) < _LINE_BYTES:
                break
            offset, tail = offset + len(line), line
            if event := parse_line(line.decode(errors="replace")):
                is_review = self.reviews.follow(event)
                if isinstance(event, ApiCall) and as_epoch(event.wall_s):
                    yield _call(line, event, is_review)
        if tail := tail[-_SAMPLE_BYTES:]:
            reached.append(FilePlace(offset, len(tail), _digest(head + tail)))

    def _resume(self, file: BinaryIO, head: bytes) -> tuple[int, bytes]:
        for place in sorted(self.places, reverse=True):
            file.seek(place.offset - place.tail_bytes)
            if _digest(head + (tail := file.read(place.tail_bytes))) == place.digest:
                return place.offset, tail
        return 0, b""


def _call(line: bytes, event: ApiCall, is_review: bool) -> Call:
    model, provider = event.route
    return Call(
        digest=_digest(line.rstrip()),
        wall_s=event.wall_s,
        session_id=event.session_id or "",
        model=model,
        provider=provider,
        prompt_tokens=event.prompt_tokens,
        output_tokens=event.output_tokens,
        cache_read_tokens=event.cache_read_tokens,
        cache_write_tokens=event.cache_write_tokens,
        latency_s=event.latency_s,
        is_review=is_review,
    )


def _digest(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)

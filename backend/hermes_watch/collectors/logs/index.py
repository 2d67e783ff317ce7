"""Each profile's log, as an index that grows in place."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from hermes_watch.collectors.base import Collector, Reading, Scope
from hermes_watch.collectors.sources import LogSource, Source
from hermes_watch.hermes.logs.follower import MAX_BYTES_PER_FILE
from hermes_watch.hermes.logs.index import LogFile, LogFilter, LogIndex
from hermes_watch.problems import SourceError


@dataclass(frozen=True)
class Log:
    agent: LogIndex
    errors: LogIndex
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Hold it while using the indexes."""

    def matching(self, wanted: LogFilter) -> Iterator[tuple[LogFile, Sequence[int]]]:
        """Newest file first. errors.log repeats agent.log, so only its older records count."""
        for file in reversed(self.agent.files.values()):
            yield file, file.matching(wanted)
        ends = filter(None, (wanted.until_wall_s, self.agent.first_wall_s()))
        earlier = replace(wanted, until_wall_s=min(ends, default=None))
        for file in reversed(self.errors.files.values()):
            yield file, file.matching(earlier)


def _sources(scope: Scope) -> list[Source]:
    agent_log = scope.profile.agent_log
    return [LogSource(agent_log), LogSource(agent_log.with_name("errors.log"))]


def _read(reading: Reading[Log]) -> Log:
    agent, errors = (LogIndex(source.path) for source in _sources(reading.scope))
    log = reading.previous or Log(agent, errors)
    with log.lock:
        for index in log.agent, log.errors:
            try:
                index.catch_up()
            except SourceError as error:
                index.files = {}
                reading.report(index.path, error.kind, str(error))
            if any(file.skipped_bytes for file in index.files.values()):
                message = f"Only the last {MAX_BYTES_PER_FILE >> 20} MiB of each file are read."
                reading.report(index.path, "too_large", message)
    return log


LOGS = Collector("logs", _sources, _read)

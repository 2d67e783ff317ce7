"""Second looks at a database after a write, away from any request."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from hermes_watch.live.cache import Cache
from hermes_watch.live.watched import Watched

# An audit scans a whole table, so audits get at most this share of a core.
AUDIT_SHARE = 0.02


class Rechecks:
    def __init__(
        self, cache: Cache, stop: threading.Event, publish: Callable[[list[Watched]], None]
    ) -> None:
        self._cache, self._stop, self._publish = cache, stop, publish
        self._readers = ThreadPoolExecutor(1, "recheck")
        self._auditors = ThreadPoolExecutor(1, "audit")
        self._awaiting_audit: set[Watched] = set()

    def ask(self, watched: Watched) -> None:
        self._readers.submit(self._read_again, watched)
        if watched not in self._awaiting_audit:
            self._awaiting_audit.add(watched)
            self._auditors.submit(self._audit, watched)

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._auditors.shutdown(cancel_futures=True)

    def _read_again(self, watched: Watched) -> None:
        if self._cache.changed_unnoticed(watched.source):
            self._publish([watched])

    def _audit(self, watched: Watched) -> None:
        self._awaiting_audit.discard(watched)
        started = time.thread_time()
        if self._cache.fails_audit(watched.source):
            self._publish([watched])
        self._stop.wait((time.thread_time() - started) / AUDIT_SHARE)

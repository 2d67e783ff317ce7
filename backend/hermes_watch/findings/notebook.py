"""Snoozes and earlier database sizes, held in memory in front of the store."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from hermes_watch.findings.finding import Finding, gravity
from hermes_watch.model import time_of
from hermes_watch.problems import Problem, SourceError
from hermes_watch.store.findings import FindingStore, Snooze
from hermes_watch.units import DAY_S, HOUR_S

NOTE_SIZE_EVERY_S = HOUR_S
# Another instance can share the store.
_RELOAD_AFTER_S = 10


class Notebook:
    """A store that fails becomes a problem, and findings go on without it."""

    def __init__(self, store: FindingStore) -> None:
        self.store = store
        self.problems: list[Problem] = []
        self._lock = threading.Lock()
        self._snoozes: dict[str, Snooze] = {}
        self._reload_at = 0.0
        self._sizes: dict[str, list[tuple[float, int]]] = {}

    def snoozed_until(self, finding: Finding) -> datetime | None:
        """A finding that has got worse since it was snoozed is awake."""
        with self._lock:
            if time.monotonic() >= self._reload_at:
                self._reload_at = time.monotonic() + _RELOAD_AFTER_S
                with self._noting_failure():
                    self._snoozes = self.store.snoozes()
            snooze = self._snoozes.get(finding.id)
        if not snooze or gravity(finding.severity) > gravity(snooze.severity):
            return None
        return time_of(snooze.until) if snooze.until > time.time() else None

    def snooze(self, finding: Finding, hours: float | None) -> None:
        """None wakes it. Raises SourceError if that cannot be saved."""
        now = time.time()
        snooze = Snooze(finding.severity, round(now + hours * HOUR_S, 3)) if hours else None
        with self._lock:
            self.store.set_snooze(finding.id, snooze, now)
            self._reload_at = 0

    def earlier_sizes(self, profile: str, size_bytes: int) -> list[tuple[float, int]]:
        now, sizes = time.time(), self._sizes.get(profile, [])
        if not sizes or now - sizes[-1][0] >= NOTE_SIZE_EVERY_S:
            sizes = [*(size for size in sizes if now - size[0] < DAY_S), (now, size_bytes)]
            with self._noting_failure():
                sizes = self.store.add_size(profile, now, size_bytes, keep_s=DAY_S)
            self._sizes[profile] = sizes
        return sizes

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
            self.problems = []
        except SourceError as error:
            source = str(self.store.database.path)
            self.problems = [Problem(source=source, message=str(error), kind=error.kind)]

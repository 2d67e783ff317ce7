"""The findings that the user has quieted for a while."""

import threading
import time
from datetime import datetime
from typing import NamedTuple

from hermes_watch.core.checks import Severity, gravity
from hermes_watch.core.model import Problem, time_of
from hermes_watch.core.store import Store
from hermes_watch.errors import SourceError
from hermes_watch.findings.kinds import Finding
from hermes_watch.units import HOUR_S

# Another instance can share the store.
_RELOAD_AFTER_S = 10


class Snooze(NamedTuple):
    severity: Severity
    until: float


class Snoozes:
    """A store that fails becomes a problem, and findings go on without it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._snoozes: dict[str, Snooze] = {}
        self._failure: SourceError | None = None
        self._reload_at = 0.0

    def problems(self) -> list[Problem]:
        if not (failure := self._failure):
            return []
        return [Problem(source=str(self._store.path), message=str(failure), kind=failure.kind)]

    def until(self, finding: Finding) -> datetime | None:
        """Returns when the snooze ends. A finding that has got worse is no longer snoozed."""
        snooze = self._current().get(finding.id)
        if not snooze or gravity(finding.severity) > gravity(snooze.severity):
            return None
        return time_of(snooze.until) if snooze.until > time.time() else None

    def set(self, finding: Finding, hours: float | None) -> None:
        """Ends the snooze if `hours` is None. Raises SourceError if it cannot be saved."""
        now = time.time()
        with self._lock, self._store.transaction() as connection:
            connection.execute(
                "DELETE FROM snoozes WHERE finding_id = ? OR until < ?", (finding.id, now)
            )
            if hours:
                snooze = Snooze(finding.severity, round(now + hours * HOUR_S, 3))
                connection.execute("INSERT INTO snoozes VALUES (?, ?, ?)", (finding.id, *snooze))
            self._reload_at = 0

    def _current(self) -> dict[str, Snooze]:
        with self._lock:
            if time.monotonic() >= self._reload_at:
                self._reload_at = time.monotonic() + _RELOAD_AFTER_S
                try:
                    with self._store.transaction() as connection:
                        rows = connection.execute("SELECT finding_id, severity, until FROM snoozes")
                        self._snoozes, self._failure = {i: Snooze(*rest) for i, *rest in rows}, None
                except SourceError as error:
                    self._failure = error
            return self._snoozes

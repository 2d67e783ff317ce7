"""The findings that the user has quieted for a while."""

import threading
import time
from datetime import datetime
from typing import NamedTuple

from hermes_watch.core.checks import Severity, gravity
from hermes_watch.core.index import placeholders
from hermes_watch.core.model import Problem, time_of
from hermes_watch.core.store import Store
from hermes_watch.errors import SourceError
from hermes_watch.findings.kinds import Finding
from hermes_watch.units import HOUR_S

# Another instance can share the store.
_RELOAD_AFTER_S = 10


class Snooze(NamedTuple):
    finding_id: str
    severity: Severity
    until: float
    profile: str | None
    """The store rewrites this when the profile is renamed, and leaves `name_in_id` as it was."""
    name_in_id: str | None
    kind: str | None
    subject: str | None

    @property
    def key(self) -> object:
        """A rename changes the ids of a profile's findings."""
        is_renamed = self.profile != self.name_in_id
        return (self.kind, self.profile, self.subject) if is_renamed else self.finding_id


class Snoozes:
    """A store that fails becomes a problem, and findings go on without it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._snoozes: dict[object, Snooze] = {}
        self._profiles: set[str | None] = set()
        self._failure: SourceError | None = None
        self._reload_at = 0.0

    def problems(self) -> list[Problem]:
        if not (failure := self._failure):
            return []
        return [Problem(source=str(self._store.path), message=str(failure), kind=failure.kind)]

    def until(self, finding: Finding) -> datetime | None:
        """Returns when the snooze ends. A finding that has got worse is no longer snoozed."""
        snooze = self._of(finding)
        if not snooze or gravity(finding.severity) > gravity(snooze.severity):
            return None
        return time_of(snooze.until) if snooze.until > time.time() else None

    def set(self, finding: Finding, hours: float | None) -> None:
        """Ends the snooze if `hours` is None. Raises SourceError if it cannot be saved."""
        now, old = time.time(), self._of(finding)
        with self._lock, self._store.transaction() as connection:
            connection.execute(
                "DELETE FROM snoozes WHERE finding_id IN (?, ?) OR until < ?",
                (finding.id, old and old.finding_id, now),
            )
            if hours:
                until = round(now + hours * HOUR_S, 3)
                about = finding.profile, finding.profile, finding.kind, finding.subject
                snooze = Snooze(finding.id, finding.severity, until, *about)
                connection.execute(f"INSERT INTO snoozes VALUES ({placeholders(snooze)})", snooze)
            self._reload_at = 0

    def _of(self, finding: Finding) -> Snooze | None:
        with self._lock:
            # A name that is new to us may be that of a profile that has just been renamed.
            if time.monotonic() >= self._reload_at or finding.profile not in self._profiles:
                self._profiles.add(finding.profile)
                self._reload_at = time.monotonic() + _RELOAD_AFTER_S
                try:
                    with self._store.transaction() as connection:
                        rows = connection.execute(
                            f"SELECT {', '.join(Snooze._fields)} FROM snoozes"
                        )
                        self._snoozes = {each.key: each for each in map(Snooze._make, rows)}
                    self._failure = None
                except SourceError as error:
                    self._failure = error
            renamed = finding.kind, finding.profile, finding.subject
            return self._snoozes.get(finding.id) or self._snoozes.get(renamed)

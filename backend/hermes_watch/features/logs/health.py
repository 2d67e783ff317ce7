"""Tells when each part of Hermes last worked, and how it has failed since, by agent.log."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, NamedTuple

from hermes_watch.core.checks import Amount
from hermes_watch.core.core import Core
from hermes_watch.core.model import Section
from hermes_watch.features.logs.collector import AGENT_LOG, LogFile
from hermes_watch.features.logs.tables import FIRST_TIME
from hermes_watch.hermes.clock import real_time, wall_time
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.logs.health import Part

MOST_TIMES = 5000
_OF_ONE = "FROM log_failures WHERE profile = ? AND part = ? AND name = ? AND wall_s > ?"


class FailureLimits(Section):
    failure_days: Amount = 7


class Failures(NamedTuple):
    total: int
    first_at: float
    last_at: float
    error: str
    status: int | None
    """The error and the HTTP status are those of the last one."""
    is_cut: bool
    """Rotation may have deleted earlier ones."""


@dataclass(frozen=True)
class LogHealth:
    """It takes and gives real times, and not those on the log's clock."""

    core: Core
    profile: str
    files: list[LogFile]
    zone: tzinfo

    @classmethod
    def of(cls, core: Core, profile: Profile) -> "LogHealth":
        return cls(core, profile.name, core.get(AGENT_LOG, profile).value, core.log_zone(profile))

    def names(self, part: Part) -> list[str]:
        """Returns the names of those that have failed."""
        sql = "SELECT DISTINCT name FROM log_failures WHERE profile = ? AND part = ?"
        return [name for (name,) in self._rows(sql, part)]

    def successes(self, part: Part) -> dict[str, float]:
        """Returns the time of the last success, by name."""
        sql = "SELECT name, wall_s FROM log_successes WHERE profile = ? AND part = ?"
        return {name: real_time(self.zone, wall_s) for name, wall_s in self._rows(sql, part)}

    def failures(self, part: Part, name: str = "", after: float = 0) -> Failures | None:
        wanted = part, name, self._wall_s(after)
        sql = f"SELECT wall_s, error, status {_OF_ONE} ORDER BY wall_s DESC, rowid DESC LIMIT 1"
        for last_s, error, status in self._rows(sql, *wanted):
            [(total, first_s)] = self._rows(f"SELECT count(*), min(wall_s) {_OF_ONE}", *wanted)
            first_at, last_at = (real_time(self.zone, s) for s in (first_s or last_s, last_s))
            return Failures(total, first_at, last_at, error, status, self._lacks(wanted[-1]))
        return None

    def times(self, part: Part, name: str = "", after: float = 0) -> list[float]:
        """Returns the times of the last MOST_TIMES failures, in order."""
        sql = f"SELECT wall_s {_OF_ONE} ORDER BY wall_s DESC LIMIT {MOST_TIMES}"
        rows = self._rows(sql, part, name, self._wall_s(after))
        return [real_time(self.zone, wall_s) for (wall_s,) in reversed(rows)]

    def _lacks(self, wall_s: float) -> bool:
        """Returns whether the log has been rotated, and no longer goes back to that time."""
        if len(self.files) < 2:
            return False
        with self.core.index.reading() as tables:
            return bool(wall_s < (tables.value(FIRST_TIME, self.files[0].key) or 0))

    def _wall_s(self, at: float) -> float:
        # The margin covers what the way there and back loses in rounding.
        return at and wall_time(self.zone, at) + 0.0001

    def _rows(self, sql: str, *arguments: object) -> list[Any]:
        with self.core.index.reading() as tables:
            return tables.rows(sql, self.profile, *arguments)

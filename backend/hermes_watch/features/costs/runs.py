"""The cron runs that the ledger knows of. It keeps those that Hermes has pruned."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from hermes_watch.core.index import IN_LIST, Tables, as_json
from hermes_watch.features.costs.tables import CHAIN_DAYS


class RunRow(NamedTuple):
    id: str
    started_at: float = 0
    """It is 0 for a run that only the log knows of."""
    ended_at: float = 0
    is_open: bool = False
    name: str | None = None
    """The job's name, from the session's title."""
    is_counted: bool = True
    """False where its provider reported no usage."""


@dataclass(frozen=True)
class CountedRuns:
    tables: Tables
    profile: str

    def by_job(self) -> dict[str, tuple[int, int]]:
        """Each job's number of runs, and a revision that differs once any of them has changed."""
        sql = "SELECT job, count(*), max(revision) FROM cost_runs WHERE profile = ? GROUP BY job"
        return {job: (runs, newest) for job, runs, newest in self.tables.rows(sql, self.profile)}

    def of(self, job: str) -> list[RunRow]:
        """The oldest first."""
        sql = f"SELECT {', '.join(RunRow._fields)} FROM cost_runs WHERE profile = ? AND job = ?"
        rows = self.tables.rows(f"{sql} ORDER BY started_at, id", self.profile, job)
        return list(map(RunRow._make, rows))

    def latest_counted(self, job: str, most: int) -> list[str]:
        return self.tables.column(
            "SELECT id FROM cost_runs WHERE profile = ?1 AND job = ?2 AND (is_counted OR EXISTS "
            f"(SELECT 1 FROM {CHAIN_DAYS} WHERE profile = ?1 AND conversation = cost_runs.id)) "
            "ORDER BY started_at DESC, id DESC LIMIT ?3",
            *(self.profile, job, most),
        )

    def count(self, job: str, since: float | None, until: float | None) -> int:
        sql = "SELECT count(*) FROM cost_runs WHERE profile = ? AND job = ? AND started_at >= ?"
        return int(self.tables.value(f"{sql} AND started_at < ?", self.profile, job, since, until))

    def uncounted(self, ids: Iterable[str]) -> set[str]:
        sql = f"SELECT id FROM cost_runs WHERE profile = ? AND id {IN_LIST} AND NOT is_counted"
        return set(self.tables.column(sql, self.profile, as_json([*ids])))

    def newest_name(self, job: str) -> str | None:
        name: str | None = self.tables.value(
            "SELECT name FROM cost_runs WHERE profile = ? AND job = ? AND name IS NOT NULL "
            "ORDER BY started_at DESC LIMIT 1",
            *(self.profile, job),
        )
        return name

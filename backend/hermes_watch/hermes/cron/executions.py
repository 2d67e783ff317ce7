"""Hermes's own records of past cron runs: its ledger, and what its log says of deliveries."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from hermes_watch.hermes.database import ColumnType, Database
from hermes_watch.hermes.values import as_text, as_time

_COLUMNS: dict[str, ColumnType] = {
    "id": "text",
    "job_id": "text",
    "status": "text",
    "source": "text",
    "claimed_at": "text",
    "started_at": "text",
    "finished_at": "text",
    "error": "text",
    "delivery_outcome": "text",
}
# Only final failures match, since Hermes tries another way when a live adapter fails.
_UNDELIVERED = re.compile(
    r"Delivery failed for job (?P<raised>[^:]+): (?P<exception>.*)"
    r"|Job '(?P<job>[^']+)': (?P<reason>(?:delivery error|delivery to \S+ (?:failed|skipped)"
    r"|no delivery target|unknown platform|platform '[^']*' not configured"
    r"|failed to load gateway config).*)"
)


@dataclass(frozen=True, slots=True)
class Execution:
    id: str
    job_id: str
    status: str | None
    started_at: float
    finished_at: float | None
    error: str | None
    undelivered: bool
    is_by_hand: bool
    """Somebody asked for this run, so it shows nothing of a scheduler."""


def read_executions(path: Path) -> list[Execution]:
    """Returns the runs, of which Hermes keeps the newest 1,000, and before 0.19 none."""
    if not os.path.lexists(path):
        return []
    with Database(path) as database:
        rows = database.records("executions", _COLUMNS)
    return [
        Execution(
            id=row["id"] or started.isoformat(),
            job_id=row["job_id"],
            status=row["status"],
            started_at=started.timestamp(),
            finished_at=end.timestamp() if (end := as_time(row["finished_at"])) else None,
            error=as_text(row["error"]),
            undelivered=row["delivery_outcome"] in ("failed", "not_configured"),
            is_by_hand=row["source"] == "direct",
        )
        for row in rows
        if row["job_id"] and (started := as_time(row["started_at"]) or as_time(row["claimed_at"]))
    ]


def failed_delivery(message: str) -> tuple[str, str] | None:
    """Returns the job's id and the reason, for a log message that reports one."""
    found = _UNDELIVERED.match(message)
    return found and (found["raised"] or found["job"], found["reason"] or found["exception"])

"""Which job a cron session was a run of."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from hermes_watch.hermes.database import Database

# A run's session begins once its agent is built, which takes at most this long.
BUILDING_AN_AGENT_S = 600
_SESSION_ID = re.compile(r"cron_(.+)_(\d{8})_(\d{6})")
_REQUEST_ID = re.compile(r"cron:(.+):[^:]+")


def job_in_id(session_id: str) -> str | None:
    return found[1] if (found := _SESSION_ID.fullmatch(session_id)) else None


def start_in_id(session_id: str) -> datetime | None:
    """Returns the start on Hermes's clock. The row is written later, once the agent is built."""
    with suppress(ValueError):
        if found := _SESSION_ID.fullmatch(session_id):
            return datetime.fromisoformat(f"{found[2]}T{found[3]}")
    return None


def job_name_in_title(title: str | None) -> str | None:
    """Hermes titles a run "name · time"."""
    return (title or "").rpartition(" · ")[0] or None


def read_admitted_jobs(path: Path) -> dict[str, str]:
    """Returns jobs by session. After 0.19 a run's id is a hash, which does not name its job."""
    with Database(path) as database:
        if "principal_id" not in database.columns("session_admissions"):
            return {}
        admissions = database.records(
            "session_admissions",
            {"request_id": "text", "target_session_id": "text"},
            "principal_id = 'cron-owner'",
        )
    return {
        admission["target_session_id"]: found[1]
        for admission in admissions
        if (found := _REQUEST_ID.fullmatch(admission["request_id"] or ""))
    }

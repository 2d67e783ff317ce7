"""Events that can explain a jump in a trace."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from typing import Literal

from hermes_watch.collectors.cron.records import CronRecords
from hermes_watch.collectors.logs.activity import Activity
from hermes_watch.collectors.memwatch.summary import ListedTrace
from hermes_watch.hermes.cron.sessions import BUILDING_AN_AGENT_S, job_in_id
from hermes_watch.hermes.logs.events import CompactionLogged
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.model import Model

# A profile has one of each, so a second trace is a restart and not another instance.
_SERVICES = ("gateway", "hermes_dashboard")
_SAME_COMPACTION_S = 120
_ROUNDING_S = 2


class Mark(Model):
    t: float
    """Unix seconds."""
    kind: Literal["restart", "upgrade", "compaction", "cron_run"]
    subject: str | None
    """The role that restarted, the new version, the session's title or the cron job's name."""
    previous_version: str | None = None
    session_id: str | None = None


def process_marks(traces: Iterable[ListedTrace]) -> Iterator[Mark]:
    """From the traces of one profile."""
    last_seen: dict[str | None, float] = {}
    versions: list[str] = []
    for trace in sorted(traces, key=lambda trace: trace.figures.first_t):
        began, role, version = trace.figures.first_t, trace.role, trace.hermes_version
        if role in _SERVICES:
            started_at = trace.label.started_at if trace.label else began
            t = began if trace.saw_the_start else started_at
            if role in last_seen and last_seen[role] <= began:
                yield Mark(t=t, kind="restart", subject=role)
            last_seen[role] = max(trace.figures.last_t, last_seen.get(role, 0))
        # Once for each version, as two installs can take turns.
        if version and version not in versions:
            if versions:
                yield Mark(t=began, kind="upgrade", subject=version, previous_version=versions[-1])
            versions.append(version)


def session_marks(
    rows: dict[str, SessionRow], activity: Activity, log_zone: tzinfo
) -> Iterator[Mark]:
    """A compaction can be in the database, in the log, or in both."""
    for row in rows.values():
        if row.source == "cron" and row.started_at and not row.parent_id:
            yield Mark(t=row.started_at, kind="cron_run", subject=row.title, session_id=row.id)
        if at := _rotated_at(row):
            yield Mark(t=at, kind="compaction", subject=row.title, session_id=row.id)
    for session_id, events in list(activity.events.items()):
        session = rows.get(session_id)
        # The log names the session that a compaction ends, or the one that it starts.
        related = session, rows.get(session.parent_id or "") if session else None
        recorded = [at for each in related if each and (at := _rotated_at(each))]
        for event in events:
            if isinstance(event, CompactionLogged) and event.messages_after is not None:
                t = event.wall_time.replace(tzinfo=log_zone).timestamp()
                if all(abs(t - at) > _SAME_COMPACTION_S for at in recorded):
                    title = session.title if session else None
                    yield Mark(t=t, kind="compaction", subject=title, session_id=session_id)


def script_marks(rows: dict[str, SessionRow], cron: CronRecords) -> Iterator[Mark]:
    """The cron runs that have no session: those of a script, and those that failed early."""
    sessions: dict[str | None, list[float]] = defaultdict(list)
    for row in rows.values():
        if row.source == "cron" and row.started_at:
            sessions[job_in_id(row.id)].append(row.started_at)
    for run in cron.executions:
        start, end = run.started_at, run.finished_at or run.started_at + BUILDING_AN_AGENT_S
        if not any(start - _ROUNDING_S <= at <= end for at in sessions[run.job_id]):
            job = (cron.jobs or {}).get(run.job_id)
            yield Mark(t=start, kind="cron_run", subject=job.name if job else run.job_id)


def _rotated_at(row: SessionRow) -> float | None:
    return row.ended_at if row.end_reason == "compression" else None

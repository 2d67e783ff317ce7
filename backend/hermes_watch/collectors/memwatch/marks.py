"""Events that can explain a jump in a trace."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from datetime import tzinfo
from typing import Literal

from hermes_watch.collectors.conversations.index import Index
from hermes_watch.collectors.conversations.ranking import Key, Ranked
from hermes_watch.collectors.cron.records import CronRecords
from hermes_watch.collectors.memwatch.summary import ListedTrace
from hermes_watch.hermes.cron.sessions import BUILDING_AN_AGENT_S, job_in_id
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.model import Model

# A profile has one of each, so a second trace is a restart and not another instance.
_SERVICES = ("gateway", "hermes_dashboard")
_SAME_COMPACTION_S = 120
_ROUNDING_S = 2

Kind = Literal["restart", "upgrade", "compaction", "cron_run"]
_TimeOf = Callable[[SessionRow], float | None]


class Mark(Model):
    t: float
    """Unix seconds."""
    kind: Kind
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


class SessionMarks:
    """Those of one profile between two times. There can be too many to make each for a page."""

    def __init__(self, index: Index, first: float, last: float) -> None:
        self._index, self._rows, self._first, self._last = index, index.table.rows, first, last

    def cron_runs(self) -> Ranked[Mark]:
        return self._ranked("cron_run", _ran_at)

    def rotations(self) -> Ranked[Mark]:
        """The compactions that started a new session."""
        return self._ranked("compaction", _rotated_at)

    def logged_compactions(self, log_zone: tzinfo) -> Iterator[Mark]:
        """Those that are in the log alone."""
        for event in list(self._index.activity.compactions):
            t = event.wall_time.replace(tzinfo=log_zone).timestamp()
            if not self._first <= t <= self._last:
                continue
            session = self._rows.get(event.session_id or "")
            # The log names the session that a compaction ends, or the one that it starts.
            related = session, self._rows.get(session.parent_id or "") if session else None
            recorded = [at for each in related if each and (at := _rotated_at(each))]
            if all(abs(t - at) > _SAME_COMPACTION_S for at in recorded):
                title = session.title if session else None
                yield Mark(t=t, kind="compaction", subject=title, session_id=event.session_id)

    def script_runs(self, cron: CronRecords) -> Iterator[Mark]:
        """The cron runs that have no session: those of a script, and those that failed early."""
        sessions = self._in_order(_ran_at)
        for run in cron.executions:
            start, end = run.started_at, run.finished_at or run.started_at + BUILDING_AN_AGENT_S
            if self._first <= start <= self._last:
                meanwhile = self._between(sessions, _ran_at, start - _ROUNDING_S, end)
                if run.job_id not in map(job_in_id, meanwhile):
                    job = (cron.jobs or {}).get(run.job_id)
                    yield Mark(t=start, kind="cron_run", subject=job.name if job else run.job_id)

    def _ranked(self, kind: Kind, time_of: _TimeOf) -> Ranked[Mark]:
        def mark(session_id: str) -> Mark:
            row = self._rows[session_id]
            return Mark(t=time_of(row) or 0, kind=kind, subject=row.title, session_id=session_id)

        return Ranked(
            self._between(self._in_order(time_of), time_of, self._first, self._last), mark
        )

    def _in_order(self, time_of: _TimeOf) -> list[str]:
        def key_of(session_id: str) -> Key | None:
            at = (row := self._rows.get(session_id)) and time_of(row)
            return (at, session_id) if at else None

        return self._index.rankings.rank(time_of, self._rows, key_of)

    def _between(self, ids: list[str], time_of: _TimeOf, first: float, last: float) -> list[str]:
        def at(session_id: str) -> float:
            return time_of(self._rows[session_id]) or 0

        return ids[bisect_left(ids, first, key=at) : bisect_right(ids, last, key=at)]


def mark_order(mark: Mark) -> Key:
    return mark.t, mark.kind, mark.session_id or mark.subject or ""


def _ran_at(row: SessionRow) -> float | None:
    return row.started_at if row.source == "cron" and not row.parent_id else None


def _rotated_at(row: SessionRow) -> float | None:
    return row.ended_at if row.end_reason == "compression" else None

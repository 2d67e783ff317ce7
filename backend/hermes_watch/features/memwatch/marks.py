"""Finds the events that can explain a jump in a trace."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal

from pydantic import Field

from hermes_watch.core.index import IN_LIST, as_json
from hermes_watch.core.model import Model
from hermes_watch.core.paging import Key, Paging
from hermes_watch.features.cron import CronRecords
from hermes_watch.features.logs import LoggedEvents
from hermes_watch.features.memwatch.summary import ListedTrace
from hermes_watch.features.sessions import SessionIndex
from hermes_watch.hermes.clock import WIDEST_OFFSET_S, real_time
from hermes_watch.hermes.cron.sessions import BUILDING_AN_AGENT_S, job_in_id

# A profile has one process in each of these roles, so a second trace means a restart.
_SERVICES = ("gateway", "hermes_dashboard")
_SAME_COMPACTION_S = 120
_ROUNDING_S = 2

MarkKind = Literal["restart", "upgrade", "compaction", "cron_run"]


class Mark(Model):
    t: float = Field(description="Unix seconds.")
    kind: MarkKind
    subject: str | None = Field(
        description="The role that restarted, the new version, the session's title or the cron "
        "job's name."
    )
    previous_version: str | None = None
    session_id: str | None = None


def process_marks(traces: Iterable[ListedTrace]) -> Iterator[Mark]:
    """Yields the restarts and upgrades that the traces of one profile show."""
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
        # Each version is marked only once, since two installs can take turns.
        if version and version not in versions:
            if versions:
                yield Mark(t=began, kind="upgrade", subject=version, previous_version=versions[-1])
            versions.append(version)


_CRON_RUNS = (
    "FROM sessions WHERE profile = ? AND source = 'cron' AND parent_id IS NULL AND started_at"
)
_SPLITS = "FROM sessions WHERE profile = ? AND end_reason = 'compression' AND ended_at"


@dataclass(frozen=True)
class SessionMarks:
    """This finds the marks that one profile's sessions give between two times."""

    index: SessionIndex
    first: float
    last: float

    def near_page(self, paging: Paging) -> tuple[list[Mark], int]:
        """Returns the cron runs and compactions that can be on this page, and the count of all."""
        tables, arguments = self.index.tables, (self.index.profile, self.first, self.last)
        marks, total = [], 0
        for kind, at, rows in (
            ("cron_run", "started_at", _CRON_RUNS),
            ("compaction", "ended_at", _SPLITS),
        ):
            rest = f"{rows} BETWEEN ? AND ?"
            keys = paging.keys_from(
                tables, (at, f"'{kind}'", "id"), rest, arguments, descending=True
            )
            sql = f"SELECT id, title FROM sessions WHERE profile = ? AND id {IN_LIST}"
            titles = dict(tables.rows(sql, self.index.profile, as_json([key[2] for key in keys])))
            marks += [Mark(t=t, kind=kind, subject=titles[i], session_id=i) for t, _, i in keys]
            total += tables.value(f"SELECT count(*) {rest}", *arguments)
        return marks, total

    def logged_compactions(self, log_zone: tzinfo) -> Iterator[Mark]:
        """Yields the compactions that only the log records, because they split no session."""
        log = LoggedEvents(self.index.tables, self.index.profile)
        for event in log.compactions(self.first - WIDEST_OFFSET_S, self.last + WIDEST_OFFSET_S):
            t = real_time(log_zone, event.wall_s)
            if not self.first <= t <= self.last:
                continue
            session = self.index.row(event.session_id)
            # The log names the session that a compaction ends, or the one that it starts.
            related = filter(None, (session, session and self.index.row(session.parent_id)))
            splits = (each.ended_at or 0 for each in related if each.end_reason == "compression")
            if all(abs(t - at) > _SAME_COMPACTION_S for at in splits):
                title = session.title if session else None
                yield Mark(t=t, kind="compaction", subject=title, session_id=event.session_id)

    def script_runs(self, cron: CronRecords) -> Iterator[Mark]:
        """Yields the cron runs with no session: those of a script, and those that failed early."""
        sql = f"SELECT id {_CRON_RUNS} BETWEEN ? AND ?"
        for run in cron.executions:
            start, end = run.started_at, run.finished_at or run.started_at + BUILDING_AN_AGENT_S
            if self.first <= start <= self.last:
                meanwhile = self.index.tables.column(
                    sql, self.index.profile, start - _ROUNDING_S, end
                )
                if run.job_id not in map(job_in_id, meanwhile):
                    job = (cron.jobs or {}).get(run.job_id)
                    yield Mark(t=start, kind="cron_run", subject=job.name if job else run.job_id)


def mark_order(mark: Mark) -> Key:
    return mark.t, mark.kind, mark.session_id or mark.subject or ""

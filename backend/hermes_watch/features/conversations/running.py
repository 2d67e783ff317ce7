"""Whether a session has a turn in progress. A missing end time proves nothing."""

import time
from collections.abc import Sequence
from typing import Literal

from hermes_watch.features.logs import LoggedEvents
from hermes_watch.features.sessions import SessionIndex, SessionTable
from hermes_watch.hermes.processes.commands import Role
from hermes_watch.hermes.processes.monitor import AgentProcess
from hermes_watch.hermes.sessions.reader import OPEN_TURN_HORIZON_S
from hermes_watch.hermes.sessions.row import SessionRow

# With no process in sight, a silent turn counts as running this long, as in Hermes's dashboard.
UNSEEN_HORIZON_S = 300
_CLOCK_SLACK_S = 2
_ROLES_FOR_SOURCE: dict[str | None, set[Role]] = {
    "cli": {"cli"},
    "tui": {"tui_backend", "hermes_dashboard"},
}

Evidence = Literal["lease", "process", "recent_activity"]


def running_sessions(
    index: SessionIndex, table: SessionTable, agents: Sequence[AgentProcess]
) -> dict[str, Evidence]:
    # One gateway can serve several profiles.
    own = [agent for agent in agents if agent.profile == index.profile or agent.role == "gateway"]
    log = LoggedEvents(index.tables, index.profile)
    return {
        row.id: evidence
        for row in index.rows([*table.open_turns, *table.leases]).values()
        if (evidence := running_evidence(row, table, own, time.time()))
        and (evidence == "lease" or not log.turn_is_over(row.id))
    }


def running_evidence(
    session: SessionRow, table: SessionTable, agents: Sequence[AgentProcess], now: float
) -> Evidence | None:
    if session.ended:
        return None
    if (lease := table.leases.get(session.id)) and lease.expires_at > now:
        holders = [s for s in agents if s.pid == lease.pid]
        return None if holders and all(s.exited_at for s in holders) else "lease"
    active_at = session.last_active_at
    if session.id not in table.open_turns or active_at is None:
        return None
    silent_s = abs(now - active_at)
    roles = _ROLES_FOR_SOURCE.get(session.source)
    writers = [
        s
        for s in agents
        if s.started_at - _CLOCK_SLACK_S <= active_at <= (s.exited_at or active_at)
        and (roles is None or s.role in roles)
    ]
    if not writers:
        return "recent_activity" if silent_s < UNSEEN_HORIZON_S else None
    alive = any(s.exited_at is None for s in writers)
    return "process" if alive and silent_s < OPEN_TURN_HORIZON_S else None

"""Whether a session has a turn in progress. A missing end time proves nothing.

The transcript or the log shows that a turn has begun. A process that is killed writes no end, so
the turn then counts as running only while the process that runs it is alive.
"""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from hermes_watch.core.core import Core
from hermes_watch.features.logs import LoggedEvents
from hermes_watch.features.sessions import ConversationRow, SessionIndex, SessionTable
from hermes_watch.hermes.clock import WIDEST_OFFSET_S, offset_in
from hermes_watch.hermes.gateway import beating_since
from hermes_watch.hermes.home import DEFAULT_PROFILE, Profile
from hermes_watch.hermes.logs.owners import TURN_SILENCE_S
from hermes_watch.hermes.processes.commands import Role
from hermes_watch.hermes.processes.monitor import AgentProcess, has_run_since
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.values import as_epoch

# With no process in sight, a silent turn counts as running this long, as in Hermes's dashboard.
UNSEEN_HORIZON_S = 300
# A process that may be another chat's is believed for as long as Hermes's request timeout.
UNSURE_HORIZON_S = 1800
_CLOCK_SLACK_S = 2
# A chat names its session within this time of starting. Starts closer than a second look alike.
NAMED_WITHIN_S, _SAME_START_S = 60, 1
_ROLES_FOR_SOURCE: dict[str | None, set[Role]] = {
    "cli": {"cli"},
    "tui": {"tui_backend", "hermes_dashboard"},
}

# A lease is a claim on the turn, which Hermes holds after 0.19. A heartbeat is that of the gateway
# that began the turn. Recent activity counts only where no process is visible.
Evidence = Literal["lease", "process", "heartbeat", "recent_activity"]


class _BegunTurn(NamedTuple):
    started_at: float
    active_at: float
    pid: int | None = None


def logs_of(index: SessionIndex) -> list[LoggedEvents]:
    """A gateway that serves several profiles logs all their turns in the default one."""
    names = dict.fromkeys([index.profile, DEFAULT_PROFILE])
    return [LoggedEvents(index.tables, name) for name in names]


@dataclass(frozen=True)
class RunningSessions:
    core: Core
    profile: Profile
    index: SessionIndex
    table: SessionTable

    def find(self) -> dict[str, Evidence]:
        return dict(self._with_evidence(time.time()))

    def last_end(self, conversation: ConversationRow) -> float:
        """Returns when the transcript or the log last showed a turn's end, or else 0."""
        ids, ends = conversation.session_ids, [0.0]
        if (session := self.index.row(ids[-1])) and _is_answered(session):
            ends.append(session.last_active_at or 0)
        logged = filter(None, (log.newest(ids, "turn_ended") for log in logs_of(self.index)))
        return max([*ends, *(end.wall_s - self._offset_s(end.wall_s) for end in logged)])

    def _with_evidence(self, now: float) -> Iterator[tuple[str, Evidence]]:
        index, since = self.index, now - TURN_SILENCE_S
        ids = {*index.mid_turn_since(since), *self.table.leases}
        ids.update(*(log.sessions_in_turn(since - WIDEST_OFFSET_S) for log in logs_of(index)))
        conversations = {each.id: each for each in map(index.conversation_of, ids) if each}
        for conversation in conversations.values():
            session = index.row(conversation.session_ids[-1])
            if not session or session.ended:
                continue
            if (lease := self.table.leases.get(session.id)) and lease.expires_at > now:
                holders = [each for each in self.core.processes.agents if each.pid == lease.pid]
                if not holders or not all(each.exited_at for each in holders):
                    yield session.id, "lease"
            elif (turn := self._begun_turn(conversation, session)) and turn.active_at > since:
                is_own = conversation.owner_id == session.id
                owner = session if is_own else index.row(conversation.owner_id) or session
                if evidence := self._evidence(owner, turn, now):
                    yield session.id, evidence

    def _begun_turn(self, conversation: ConversationRow, session: SessionRow) -> _BegunTurn | None:
        ids, written_at = conversation.session_ids, session.last_active_at or 0
        for log in logs_of(self.index):
            # Above level INFO the log has failures but no starts, and so proves nothing.
            if not (start := log.newest(ids, "turn_started")):
                continue
            if (end := log.newest(ids, "turn_started", "turn_ended")) and end.kind == "turn_ended":
                return None
            offset_s = self._offset_s(start.wall_s)
            started_at = start.wall_s - offset_s
            active_at = (log.newest(ids) or start).wall_s - offset_s
            # Hermes ends some turns with a reply and no line in the log.
            if _is_answered(session) and written_at > max(started_at, active_at - _CLOCK_SLACK_S):
                return None
            return _BegunTurn(started_at, max(active_at, written_at), start.pid)
        return _BegunTurn(written_at, written_at) if session.open_turn else None

    def _evidence(self, owner: SessionRow, turn: _BegunTurn, now: float) -> Evidence | None:
        """`owner` is the session that the user began, whose process also runs its subagents."""
        if turn.pid:
            return "process" if has_run_since(turn.pid, turn.started_at + _CLOCK_SLACK_S) else None
        roles, silent_s = _ROLES_FOR_SOURCE.get(owner.source), abs(now - turn.active_at)
        able = [
            each
            for each in self.core.processes.agents
            # One gateway can serve several profiles.
            if each.profile == self.profile.name or each.role == "gateway"
            if roles is None or each.role in roles
            if each.started_at - _CLOCK_SLACK_S <= turn.active_at
            if not each.exited_at or turn.active_at <= each.exited_at
        ]
        if sure := self._own_processes(owner, able):
            return "process" if any(not each.exited_at for each in sure) else None
        for profile in () if roles else (self.profile, self.core.home.default_profile):
            if gateway_started_at := beating_since(profile, now):
                return "heartbeat" if gateway_started_at <= turn.active_at else None
        if able:
            is_alive = any(not each.exited_at for each in able)
            return "process" if is_alive and silent_s < UNSURE_HORIZON_S else None
        return "recent_activity" if silent_s < UNSEEN_HORIZON_S else None

    def _own_processes(
        self, owner: SessionRow, able: Sequence[AgentProcess]
    ) -> Sequence[AgentProcess]:
        """Tells the turn's process from other chats that happen to be open, where that can be."""
        if owner.source == "tui":
            return able if len(able) == 1 else []
        if owner.source != "cli":
            return [each for each in able if each.role == "gateway"]
        if not (wall_s := id_wall_s(owner.id)):
            return []
        named_at = wall_s - self._offset_s(wall_s)
        before = [each for each in able if -1 < named_at - each.started_at < NAMED_WITHIN_S]
        latest = max((each.started_at for each in before), default=0)
        return [each for each in before if latest - each.started_at < _SAME_START_S]

    def _offset_s(self, wall_s: float) -> int:
        return offset_in(self.core.log_zone(self.profile, waits=False), wall_s)


def _is_answered(session: SessionRow) -> bool:
    return session.message_count != 0 and not session.open_turn


def id_wall_s(session_id: str) -> float | None:
    """A chat's id begins with the time on its own clock."""
    with suppress(ValueError):
        if found := re.match(r"\d{8}_\d{6}_", session_id):
            named = datetime.strptime(found[0], "%Y%m%d_%H%M%S_").replace(tzinfo=UTC)
            return as_epoch(named.timestamp())
    return None

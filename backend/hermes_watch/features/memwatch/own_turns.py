"""Finds the turns that a traced process ran, and how much it grew in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.features.conversations import NAMED_WITHIN_S, id_wall_s
from hermes_watch.features.memwatch.summary import ListedTrace
from hermes_watch.features.turns import TurnStart
from hermes_watch.hermes.clock import real_time
from hermes_watch.hermes.traces import pid_of

# The TUI runs no turn itself, but it grows with those that it shows.
_ROLES_OF_SOURCE: dict[str | None, Sequence[str]] = {
    "cli": ("cli",),
    "acp": ("cli",),
    "tui": ("tui", "tui_backend", "hermes_dashboard"),
}
_OTHERWISE = ("gateway",)
RUN_TURNS = {*_OTHERWISE, *(role for roles in _ROLES_OF_SOURCE.values() for role in roles)}


class OwnTurn(Model):
    t: float = Field(description="Its start, in Unix seconds.")
    turn_id: str
    profile: str
    conversation_id: str
    message_id: int | None
    prompt: str | None = Field(description="Its start.")
    duration_s: float | None
    growth_kb: int | None = Field(
        description="The RSS at its end, less that at its start. Turns that overlap share one "
        "growth. Null until it ends, and where it was not sampled."
    )


@dataclass(frozen=True)
class TurnOwners:
    trace: ListedTrace
    others: Sequence[ListedTrace]
    """These are the other traces of its profile."""
    log_zone: tzinfo

    def split(self, turns: Sequence[TurnStart]) -> tuple[list[TurnStart], int]:
        """Returns the trace's own turns, and counts those that may be another process's."""
        own, unsure = [], 0
        pid, role = pid_of(self.trace.id), self.trace.role
        alike = [t for t in self.others if t.role == role and pid_of(t.id) != pid]
        for turn in turns:
            if turn.pid and role != "tui":
                own += [turn] * (turn.pid == pid)
            elif role in _ROLES_OF_SOURCE.get(turn.source, _OTHERWISE):
                able = [self.trace, *(each for each in alike if _covers(each, turn))]
                owner = self.trace if len(able) == 1 else self._namer(turn, able)
                own += [turn] * (owner is self.trace)
                unsure += owner is None
        return own, unsure

    def _namer(self, turn: TurnStart, able: Sequence[ListedTrace]) -> ListedTrace | None:
        """A chat's id holds the time at which it was opened, just after its process began."""
        if not (wall_s := id_wall_s(turn.conversation_id)):
            return None
        named_at = real_time(self.log_zone, wall_s)
        just_begun = [each for each in able if -1 < named_at - _began(each) < NAMED_WITHIN_S]
        return max(just_begun, key=_began, default=None)


def _began(trace: ListedTrace) -> float:
    return trace.label.started_at if trace.label else trace.figures.first_t


def _covers(trace: ListedTrace, turn: TurnStart) -> bool:
    return _began(trace) <= turn.started_at <= trace.figures.last_t


def with_growth(trace: ListedTrace, turns: Sequence[TurnStart]) -> list[OwnTurn]:
    growths = trace.file.growths_kb([(turn.started_at, turn.ended_at) for turn in turns])
    return [
        OwnTurn(
            t=turn.started_at,
            turn_id=turn.id,
            profile=turn.profile,
            conversation_id=turn.conversation_id,
            message_id=turn.message_id,
            prompt=turn.prompt,
            duration_s=round(turn.ended_at - turn.started_at, 3) if turn.ended_at else None,
            growth_kb=growth_kb,
        )
        for turn, growth_kb in zip(turns, growths, strict=True)
    ]

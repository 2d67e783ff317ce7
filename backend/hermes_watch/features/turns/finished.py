"""A turn that will change no more, with its steps and its subagents, for sending elsewhere."""

from typing import NamedTuple

from hermes_watch.features.turns.models import Step, Turn
from hermes_watch.features.turns.query import DEEPEST_SUBAGENT, ProfileTurns
from hermes_watch.features.turns.tables import OPEN, TurnRow
from hermes_watch.hermes.timeouts import Timeouts

# The log, the plugin's file and the database tell of an end one after another.
SETTLED_AFTER_S = 10
# A turn with no end may be in a long tool, in a process that we cannot see.
ABANDONED_AFTER_S = Timeouts.tool_s


class FinishedTurn(NamedTuple):
    turn: Turn
    known_s: float
    """This is its duration, or the time until its last step if it has no end."""
    steps: list[Step]
    subagents: list["FinishedTurn"]


def finished_turn(
    own: ProfileTurns, row: TurnRow, now: float, depth: int = 0
) -> FinishedTurn | None:
    """Returns None until the turn and all its subagents are over."""
    timing = own.index.timing(row)
    known_s = max(row.duration_s, timing.last_s if timing else 0)
    wait_s = ABANDONED_AFTER_S if row.state == OPEN else SETTLED_AFTER_S
    if now - row.at - known_s < wait_s or (row.state == OPEN and row.id in own.live):
        return None
    children = own.subagent_turns(row) if depth < DEEPEST_SUBAGENT else ()
    subagents = [finished_turn(own, child, now, depth + 1) for child in children]
    if not all(subagents):
        return None
    steps = own.steps(row, DEEPEST_SUBAGENT)
    return FinishedTurn(own.turn(row), known_s, steps, [*filter(None, subagents)])

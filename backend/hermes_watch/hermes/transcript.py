"""A transcript from any writer has a light outline of every message, and bodies read on demand."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

CHARS_PER_TOKEN = 4
SUMMARY_LABEL = "summary"

State = Literal["active", "compacted", "rewound"]
View = Literal["history", "context"]


@dataclass(slots=True, eq=False)
class Entry:
    id: int
    session_id: str
    role: str
    label: str | None
    """This says what kind of message it is, where nobody typed it."""
    at: float | None
    state: State
    tokens: int
    """This count is an estimate."""
    calls_tools: bool = False
    delegates: bool = False
    has_text: bool = True
    is_cut_off: bool = False
    """The model's reply reached its limit, or its stream broke."""

    @property
    def starts_turn(self) -> bool:
        return self.role in ("user", "inbox") and self.label != SUMMARY_LABEL


@dataclass(frozen=True, slots=True)
class Call:
    id: str | None
    name: str | None
    arguments: str


@dataclass(frozen=True, slots=True)
class Body:
    content: str
    """These are the message's own words, without a summary that was merged into it."""
    sent: str
    """This is what the model is given."""
    summary: str | None = None
    reasoning: str | None = None
    calls: tuple[Call, ...] = ()
    answers: Call | None = None
    """For a tool's result, this is as much of its call as the result itself tells."""
    failure: str | None = None


@dataclass(frozen=True, slots=True)
class Cut:
    """A cut is the place of one compaction in the history."""

    position: int
    """This many entries of the history come before the compaction."""
    at: float | None
    removed: int | None
    tokens_before: int | None
    tokens_after: int | None
    """Both counts are estimates over the messages alone."""
    summary_id: int | None


@dataclass(frozen=True)
class Outline:
    history: list[Entry]
    """This holds each message once, under the id of its first row."""
    context: list[Entry]
    """This is what the model sees."""
    cuts: list[Cut]
    originals: dict[int, int] = field(default_factory=dict)
    """This maps each copy that a compaction made to the id of its entry in the history."""

    def entries(self, view: View) -> list[Entry]:
        return self.history if view == "history" else self.context

    def position_of(self, message_id: int, view: View) -> int | None:
        """Takes the id of a message, of any copy of it, or of a summary."""
        wanted = self.originals.get(message_id, message_id)
        if view == "context":
            ids = [self.originals.get(entry.id, entry.id) for entry in self.context]
            return ids.index(wanted) if wanted in ids else None
        at_cuts = (cut.position for cut in self.cuts if cut.summary_id == message_id)
        return self.positions.get(wanted, next(at_cuts, None))

    @cached_property
    def positions(self) -> dict[int, int]:
        return {entry.id: position for position, entry in enumerate(self.history)}

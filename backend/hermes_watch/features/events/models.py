"""What an event is, as it is recorded and as it is served."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

from pydantic import Field

from hermes_watch.core.checks import Severity
from hermes_watch.core.model import Model, Time

EVENTS_TOPIC = "events"

EventKind = Literal[
    "finding_opened", "finding_worsened", "finding_cleared", "gateway_started", "gateway_stopped",
    "gateway_crashed", "hermes_upgraded", "config_changed", "sessions_removed", "memory_changed",
    "skill_changed", "action",
]  # fmt: skip
EVENT_KINDS: tuple[EventKind, ...] = get_args(EventKind)


class NewEvent(NamedTuple):
    """`Event` describes the fields. Times are Unix seconds."""

    kind: EventKind
    profile: str | None
    at: float
    message: str
    link: str
    subject: str | None = None
    facts: Mapping[str, Any] = {}
    severity: Severity | None = None
    not_before: float | None = None
    key: str = ""
    """Two events with the same time, kind, profile and key are one."""


class Event(Model):
    id: str
    kind: EventKind
    profile: str | None = Field(description="Null for one that concerns the whole home.")
    at: Time = Field(description="When it happened, by the evidence, or else when it was noticed.")
    not_before: Time | None = Field(
        description="Set where nobody was watching and nothing dates it: it happened between this "
        "and `at`."
    )
    severity: Severity | None = Field(description="Null unless it is trouble, or the end of some.")
    subject: str | None = Field(description="The job, file, skill or version that it is about.")
    message: str = Field(
        description="An English sentence. It never quotes a transcript, a title or an error."
    )
    link: str = Field(description="The page with the evidence, without the base path.")
    facts: dict[str, Any] = Field(description="The sentence as values, which follow from `kind`.")

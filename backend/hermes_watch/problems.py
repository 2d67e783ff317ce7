"""How a source that cannot be read is reported."""

from typing import Literal

from hermes_watch.model import Model, Time

ProblemKind = Literal[
    "missing", "corrupt", "unreadable", "busy", "too_large", "unknown_version", "stopped",
    "partial",
]  # fmt: skip


class Problem(Model):
    source: str
    """The file or folder, relative to the home where it lies inside it."""
    message: str
    kind: ProblemKind
    profile: str | None = None
    last_good_at: Time | None = None
    """Set when the answer holds what the source said at this earlier time."""


class SourceError(Exception):
    """A source cannot be read. The message is for a person, and never quotes the content."""

    def __init__(self, kind: ProblemKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind

    @classmethod
    def from_os(cls, error: OSError) -> "SourceError":
        return cls("unreadable", f"Cannot be read: {error.strerror or error}.")

"""The two errors that users see: a source that cannot be read, and a bad setting."""

from typing import Literal

ProblemKind = Literal[
    "missing", "corrupt", "unreadable", "busy", "too_large", "unknown_version", "stopped",
    "partial",
]  # fmt: skip


class SourceError(Exception):
    """A source cannot be read. The message is for a person, and never quotes the content."""

    def __init__(self, kind: ProblemKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind

    @classmethod
    def from_os(cls, error: OSError) -> "SourceError":
        return cls("unreadable", f"Cannot be read: {error.strerror or error}.")


class SettingsError(Exception):
    """The settings cannot be used. The message is one line for the person who wrote them."""

"""The unit of a plan."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hermes_watch.core.user_files import naming, replace_file


@dataclass(frozen=True)
class Step:
    what: str
    take: Callable[[], object]
    """It raises SourceError with a message for the user."""
    details: Sequence[str] = ()
    """These lines hold no secret."""


def saved_text(path: Path) -> str | None:
    """Returns the text with its own line endings, or None for a missing file."""
    with naming(path):
        return path.read_bytes().decode(errors="surrogateescape") if path.exists() else None


def save(path: Path, text: str | None) -> None:
    """Only the owner can read the file. None deletes it, and our own folder if that is empty."""
    with naming(path):
        if text is not None:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(path, text.encode(errors="surrogateescape"), is_private=True)
            return
        path.unlink(missing_ok=True)
    if path.parent.name == "hermes-watch":
        with suppress(OSError):
            path.parent.rmdir()

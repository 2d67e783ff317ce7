"""Splits and counts MEMORY.md and USER.md as Hermes does."""

from pathlib import Path

from hermes_watch.hermes.files import read_markdown

SEPARATOR = "\n§\n"


def read_entries(path: Path) -> list[str]:
    """Returns trimmed entries, without empty ones or exact repeats. A missing file has none."""
    entries = (entry.strip() for entry in (read_markdown(path) or "").split(SEPARATOR))
    return list(dict.fromkeys(filter(None, entries)))


def count_chars(entries: list[str]) -> int:
    return len(SEPARATOR.join(entries))

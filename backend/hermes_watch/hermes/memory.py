"""MEMORY.md and USER.md, split and counted as Hermes does."""

from pathlib import Path

from hermes_watch.hermes.files import read_markdown

SEPARATOR = "\n§\n"


def read_entries(path: Path) -> list[str]:
    """Trimmed, without empty entries or exact repeats. A missing file has none."""
    entries = (entry.strip() for entry in (read_markdown(path) or "").split(SEPARATOR))
    return list(dict.fromkeys(filter(None, entries)))


def count_chars(entries: list[str]) -> int:
    return len(SEPARATOR.join(entries))

"""Reads the prompt size that the gateway notes for each of its chats, at the end of a turn."""

from collections.abc import Iterable
from pathlib import Path

from hermes_watch.hermes.database import Database
from hermes_watch.hermes.files import read_json_map
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.messages.text import parse_json
from hermes_watch.hermes.values import as_count, as_map


def mirror_file(profile: Profile) -> Path:
    """Hermes before 0.19 has only this file, and later versions keep it as a copy of a table."""
    return profile.path / "sessions" / "sessions.json"


def read_mirrored_sizes(path: Path) -> dict[str, int]:
    return _sizes(chat for key, chat in read_json_map(path).items() if not key.startswith("_"))


def read_routed_sizes(database: Database) -> dict[str, int]:
    rows = database.records("gateway_routing", {"entry_json": "text"})
    return _sizes(parse_json(row["entry_json"]) for row in rows)


def _sizes(chats: Iterable[object]) -> dict[str, int]:
    """Returns the prompt size of each session, with 0 for unknown."""
    return {
        str(chat.get("session_id")): as_count(chat.get("last_prompt_tokens")) or 0
        for chat in map(as_map, chats)
    }

"""Reads what the agent remembers, how full each store is, and its SOUL.md."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.core.sources import Source
from hermes_watch.hermes.files import modified_at, read_markdown
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.memory import count_chars, read_entries

StoreName = Literal["memory", "user"]


class MemoryStore(Model):
    profile: str
    store: StoreName = Field(description="`memory` is MEMORY.md, and `user` is USER.md.")
    entries: list[str]
    chars: int | None = Field(
        description="Counted as Hermes counts against the limit. Null if the file cannot be read."
    )
    limit: int | None = Field(description="The most characters that Hermes lets it hold.")
    enabled: bool
    provider: str | None = Field(
        description="An extra memory provider, whose contents are not in this file."
    )
    modified_at: Time | None


class Soul(Model):
    profile: str
    text: str
    chars: int
    modified_at: Time | None


@dataclass(frozen=True)
class Memory:
    stores: list[MemoryStore]
    soul: Soul | None


def memory_files(profile: Profile) -> dict[str, Path]:
    return {
        "memory": profile.path / "memories" / "MEMORY.md",
        "user": profile.path / "memories" / "USER.md",
        "soul": profile.path / "SOUL.md",
    }


def _sources(scope: Scope) -> list[Source]:
    return [
        Source(path) for path in (*memory_files(scope.profile).values(), scope.profile.config_file)
    ]


def _read(reading: Reading[Memory]) -> Memory:
    profile, config = reading.profile, reading.config()
    files = memory_files(profile)

    def store(name: StoreName, limit: int | None, enabled: bool) -> MemoryStore:
        if limit is None:
            message = f"memory.{name}_char_limit is not a number."
            reading.report(profile.config_file, "corrupt", message)
        entries = reading.load(files[name], read_entries)
        return MemoryStore(
            profile=profile.name,
            store=name,
            entries=entries or [],
            chars=None if entries is None else count_chars(entries),
            limit=limit,
            enabled=enabled,
            provider=config.memory_provider,
            modified_at=time_of(modified_at(files[name])),
        )

    stores = [
        store("memory", config.memory_char_limit, config.memory_enabled),
        store("user", config.user_char_limit, config.user_profile_enabled),
    ]
    text = reading.load(files["soul"], read_markdown)
    if text is None:
        return Memory(stores, soul=None)
    changed = time_of(modified_at(files["soul"]))
    return Memory(
        stores, Soul(profile=profile.name, text=text, chars=len(text), modified_at=changed)
    )


MEMORY = Collector("memory", _sources, _read)

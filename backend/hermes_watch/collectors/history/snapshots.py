"""Keeps each version of a profile's memory and skills that we see."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hermes_watch.collectors.history.scan import OpenStore
from hermes_watch.collectors.memory import memory_files
from hermes_watch.collectors.skills import Skill
from hermes_watch.hermes.files import Stamp, read_markdown, stamp
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.memory import SEPARATOR, read_entries
from hermes_watch.hermes.messages.edits import MEMORY_FILES
from hermes_watch.hermes.skill_library import SKILL_FILE
from hermes_watch.problems import SourceError
from hermes_watch.store.history import File, HistoryStore

# Hermes itself writes no skill of more than 100,000 characters.
MOST_BYTES = 2**19


def skill_names(skills: Sequence[Skill]) -> dict[str, Skill]:
    """By the name that `skill_manage` finds each by, which is its folder's, or else by id."""
    named: dict[str, Skill] = {}
    for skill in skills:
        if skill.status != "archived":
            name = skill.id.rpartition("/")[2]
            named[skill.id if name in named else name] = skill
    return named


def holds_entries(file: File) -> bool:
    return not file.skill and file.name in MEMORY_FILES.values()


class Snapshots:
    def __init__(self, profile: Profile, open_store: OpenStore) -> None:
        self._profile, self._open_store = profile, open_store
        self._stamps: dict[File, Stamp | None] | None = None

    def take(self, skills: Sequence[Skill] | None, are_all: bool = True) -> None:
        """Of memory, and of skills if given. Unless they `are_all`, none is taken to have gone."""
        if self._stamps is None:
            with self._open_store() as store:
                self._stamps = dict.fromkeys(store.snapshot_files(), _UNSEEN)
        paths: dict[File, Path | None] = dict(self._paths(skills or ()))
        if skills is not None and are_all:
            paths = dict.fromkeys(self._stamps) | paths
        stamps = {file: stamp(path) if path else None for file, path in paths.items()}
        changed = [file for file in paths if self._stamps.get(file, _UNSEEN) != stamps[file]]
        if not changed:
            return
        with self._open_store() as store:
            store.lock()
            is_first = store.since() is None
            # The first must include the skills, or they would all seem new later.
            if is_first and skills is None:
                return
            if is_first:
                store.begin_at(time.time())
            for file in changed:
                # Its own collector names the problem. What cannot be read has not been emptied.
                with suppress(SourceError, FileNotFoundError):
                    _take(store, file, paths[file], stamps[file], is_first)
        self._stamps |= stamps

    def _paths(self, skills: Sequence[Skill]) -> Iterator[tuple[File, Path]]:
        for path in memory_files(self._profile).values():
            yield File("", path.name), path
        for name, skill in skill_names(skills).items():
            yield File(name, SKILL_FILE), Path(skill.path)


_UNSEEN = Stamp(0, 0, 0, 0, False)


def _take(
    store: HistoryStore, file: File, path: Path | None, found: Stamp | None, is_first: bool
) -> None:
    if found and found.size > MOST_BYTES:
        return
    at, text = time.time(), None
    if path:
        text = SEPARATOR.join(read_entries(path)) if holds_entries(file) else read_markdown(path)
    last = store.last_snapshot(file)
    if last and last[2] == text:
        return
    is_first = is_first or not (last or file.skill)
    if path and found and not is_first:
        # A copy can carry its mtime over from long ago, but not its ctime.
        status = os.stat(path)
        at = min(max(status.st_mtime, status.st_ctime), at)
    store.add_snapshot(file, max(at, last[1]) if last else at, text, is_first)

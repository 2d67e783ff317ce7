"""Keeps each version of a profile's memory and skills that we see."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hermes_watch.core.collector import Collector, Reading
from hermes_watch.core.scheduler import Job
from hermes_watch.core.sources import Source
from hermes_watch.errors import SourceError
from hermes_watch.features.history.replay import Snapshot
from hermes_watch.features.history.store import (
    HistoryStore,
    TrackedFile,
    open_history,
    reporting_failures,
)
from hermes_watch.features.memory import memory_files
from hermes_watch.features.skills import SKILLS, Skill
from hermes_watch.hermes.files import Stamp, read_markdown, stamp
from hermes_watch.hermes.memory import SEPARATOR, read_entries
from hermes_watch.hermes.messages.edits import MEMORY_FILES
from hermes_watch.hermes.skill_library import SKILL_FILE

# Hermes itself writes no skill of more than 100,000 characters.
MOST_BYTES = 2**19
# A file system's clock can be this coarse.
_CLOCK_SLACK_S = 2
# Hermes moves a skill aside to update it or roll it back. One that is back this soon never went.
BACK_WITHIN_S = 30


def skill_names(skills: Sequence[Skill]) -> dict[str, Skill]:
    """Indexes skills by their folder's name, as `skill_manage` does, or by id where names clash."""
    named: dict[str, Skill] = {}
    for skill in skills:
        if skill.status != "archived":
            name = skill.id.rpartition("/")[2]
            named[skill.id if name in named else name] = skill
    return named


def holds_entries(file: TrackedFile) -> bool:
    return not file.skill and file.name in MEMORY_FILES.values()


Stamped = dict[TrackedFile, Stamp | None]


def _read(reading: Reading[Stamped | None]) -> Stamped | None:
    """Takes the snapshots that are due, and returns each file's stamp as of its last one."""
    skills = reading.used[SKILLS]
    # The pages of memory and skills name their own problems.
    reading.problems.clear()
    with reporting_failures(reading):
        return _take_changed(reading, skills.value, are_all=not skills.problems)
    return None


def _take_changed(
    reading: Reading[Stamped | None], skills: Sequence[Skill], are_all: bool
) -> Stamped:
    """Snapshots each changed file. A missing skill counts as deleted only if `are_all` is true."""
    if (known := reading.previous) is None:
        with open_history(reading.scope) as store:
            known = dict.fromkeys(store.snapshot_files(), _UNSEEN)
    paths: dict[TrackedFile, Path | None] = dict.fromkeys(known if are_all else ())
    paths |= {TrackedFile("", path.name): path for path in memory_files(reading.profile).values()}
    paths |= {
        TrackedFile(name, SKILL_FILE): Path(s.path) for name, s in skill_names(skills).items()
    }
    # Hermes keeps the old version under such a name while it updates a skill.
    paths = {file: path for file, path in paths.items() if not file.skill.endswith(".bak")}
    stamps = {file: stamp(path) if path else None for file, path in paths.items()}
    if changed := [file for file in paths if known.get(file, _UNSEEN) != stamps[file]]:
        with open_history(reading.scope) as store:
            store.lock()
            if is_beginning := store.since() is None:
                store.begin_at(time.time())
            for file in changed:
                # A file that cannot be read is skipped, so that it does not seem to have been
                # emptied.
                with suppress(SourceError, FileNotFoundError):
                    _take(store, file, paths[file], stamps[file], is_beginning)
    return known | stamps


_UNSEEN = Stamp(0, 0, 0, 0, False)


def _take(
    store: HistoryStore,
    file: TrackedFile,
    path: Path | None,
    found: Stamp | None,
    is_beginning: bool,
) -> None:
    if found and found.size > MOST_BYTES:
        return
    at, text = time.time(), None
    if path:
        text = SEPARATOR.join(read_entries(path)) if holds_entries(file) else read_markdown(path)
    last = store.last_snapshot(file)
    if file.skill and path and last and last.text is None and 0 <= at - last.at < BACK_WITHIN_S:
        store.withdraw_snapshot(file, last.id)
        last = store.last_snapshot(file)
    if last and last.text == text:
        return
    is_first = is_beginning
    if is_beginning:
        at = store.since() or at
    elif not (last or file.skill) or _was_unpacked(store, last, found):
        is_first = True
    elif path and found:
        # A copy can carry its mtime over from long ago, but not its ctime.
        status = os.stat(path)
        at = min(max(status.st_mtime, status.st_ctime), at)
    store.add_snapshot(file, max(at, last.at) if last else at, text, is_first)


def _was_unpacked(store: HistoryStore, last: Snapshot | None, found: Stamp | None) -> bool:
    """Tells whether an old file has arrived in a home that was empty when we first looked."""
    is_old = found is not None and found.mtime_ns / 1e9 < (store.since() or 0) - _CLOCK_SLACK_S
    return is_old and not (last and last.text) and store.began_empty()


SNAPSHOTS = Collector(
    None, lambda scope: [*map(Source, memory_files(scope.profile).values())], _read, uses=[SKILLS]
)
TAKE_SNAPSHOTS = Job(
    "take_snapshots",
    lambda core: core.gather(SNAPSHOTS, None),
    every_s=60,
    topics={"memory", "skills"},
    least_gap_s=1,
    start_after_s=1,
)

"""One source as the watcher last saw it."""

import os
import time
from collections.abc import Mapping

from watchfiles import Change

from hermes_watch.core.commit_poller import CommitPoller
from hermes_watch.core.sources import DatabaseSource, LogSource, Source
from hermes_watch.hermes.files import Stamp, stamp
from hermes_watch.units import HOUR_S


class WatchedSource:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.topics: set[str] = set()
        self.poller = CommitPoller(source.path) if isinstance(source, DatabaseSource) else None
        self.changes_without_events = 0
        self._path = str(source.path)
        self._stamps = source.stamps()
        self._held_open: list[str] | None = None

    def scan(self, now: float) -> bool:
        """True if the source has changed."""
        before, self._stamps = self._stamps, self.source.stamps()
        if before == self._stamps:
            return False
        self._held_open = None
        return self.poller.renew(now) if self.poller else True

    def on_events(self, events: Mapping[tuple[int, str], str], now: float) -> bool:
        """Takes each event with the folder of its path. True if the source has changed."""
        own = [event for event, folder in events.items() if self._concerns(event[1], folder)]
        if not own:
            return False
        if self.poller:
            # Our own reads raise events too, but leave the stamps as they were.
            return self.scan(now)
        touched = {path: stamp(path) for _, path in own if _is_file(self._stamps.get(path))}
        if all(change == Change.modified and touched.get(path) for change, path in own):
            # An append to one trace must not cost a look at a thousand others.
            self._stamps |= touched
            if self._held_open is not None:
                self._held_open = list(filter(self._may_be_held, {*self._held_open, *touched}))
            return True
        return self.scan(now) or bool(touched)

    def silent_writes(self) -> set[tuple[int, str]]:
        """Makes up the events that macOS and Windows withhold while a writer keeps a file open."""
        if self._held_open is None:
            self._held_open = list(filter(self._may_be_held, self._stamps))
        return {(Change.modified, p) for p in self._held_open if stamp(p) != self._stamps[p]}

    def _may_be_held(self, path: str) -> bool:
        """A folder can hold a thousand traces, so only those that grew lately count."""
        if not (found := self._stamps.get(path)):
            return False
        if self.poller or (isinstance(self.source, LogSource) and path == self._path):
            return True
        return path.endswith(".jsonl") and time.time() - found.mtime_ns / 1e9 < HOUR_S

    def folders(self) -> dict[str, int]:
        """The folders whose events cover this source, with their inodes."""
        folders = {path: s.inode for path, s in self._stamps.items() if s and s.is_folder}
        for parent in {os.path.dirname(path) for path in self._stamps} - folders.keys():
            # For a folder that is not there yet, the one in which it will appear.
            while not ((found := stamp(parent)) and found.is_folder):
                if parent == (parent := os.path.dirname(parent)):
                    break
            else:
                folders[parent] = found.inode
        return folders

    def _concerns(self, path: str, folder: str) -> bool:
        stamps = self._stamps
        return path in stamps or folder in stamps or self._path.startswith(path + os.sep)


def _is_file(found: Stamp | None) -> bool:
    return found is not None and not found.is_folder

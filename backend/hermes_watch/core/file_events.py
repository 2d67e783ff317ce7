"""File events for a changing set of folders, each watched without recursion."""

import logging
import os
import threading

from watchfiles import Change

# The documented low-level class: watch() cannot say when it is armed, or vary its time-out.
from watchfiles._rust_notify import RustNotify

from hermes_watch.hermes.values import encodable

DEBOUNCE_MS = 20

log = logging.getLogger(__name__)


class FolderEvents:
    def __init__(self, stop: threading.Event) -> None:
        self.failure: str | None = None
        """Why the system gives no events, while it gives none."""
        self._stop = stop
        self._notify: RustNotify | None = None
        self._folders: dict[str, int] = {}

    def watch(self, folders: dict[str, int]) -> bool:
        """Takes each folder with its inode. True if writes may have gone by unseen."""
        if folders == self._folders:
            return False
        self.close()
        # watchfiles takes only readable UTF-8 paths; the others are left to the timer.
        paths = [
            folder
            for folder in folders
            if encodable(folder) == folder and os.access(folder, os.R_OK)
        ]
        try:
            # Not polling, whose whole-second times miss appends, and not recursive. Told to skip
            # forbidden folders, it would also hide that the system has run out of watches.
            self._notify = RustNotify(paths, False, False, 0, False, False)
            self.failure = None
        except FileNotFoundError:
            # A folder went away meanwhile; the caller's next scan finds that.
            return True
        except (OSError, RuntimeError) as error:
            if self.failure is None:
                log.warning(
                    "No file events (%s); polling instead. On Linux, raise fs.inotify's "
                    "max_user_watches and max_user_instances, or start with --poll.",
                    error,
                )
            self.failure = str(error)
        self._folders = folders
        return True

    def wait(self, timeout_s: float, step_ms: int) -> set[tuple[int, str]] | None:
        """Pairs of a watchfiles.Change and a path. None if events may have been lost."""
        if self._notify is None:
            self._stop.wait(timeout_s)
            return None
        try:
            events = self._notify.watch(DEBOUNCE_MS, step_ms, int(timeout_s * 1000), self._stop)
        except (OSError, RuntimeError):
            # For one, a file name that is not UTF-8.
            self.close()
            return None
        if isinstance(events, str):
            return set()
        if any(change != Change.modified and path in self._folders for change, path in events):
            # A folder that is deleted and made again goes silent, even with its old inode.
            self._folders = {}
        return events

    def close(self) -> None:
        if self._notify:
            self._notify.close()
        self._notify, self._folders = None, {}

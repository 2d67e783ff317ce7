"""Which things changed since a reader last looked, so that its work can be in proportion."""

import threading
from collections.abc import Iterable
from itertools import takewhile


class ChangeLog:
    """Shared by successive snapshots, each of which remembers the revision that it stands at."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._changed_at: dict[str, int] = {}
        self.revision = 0

    def note(self, ids: Iterable[str]) -> int:
        with self._lock:
            self.revision += 1
            for each in ids:
                # Moved to the end, which keeps the latest changes together.
                self._changed_at.pop(each, None)
                self._changed_at[each] = self.revision
            return self.revision

    def since(self, revision: int) -> set[str]:
        with self._lock:
            latest = reversed(self._changed_at.items())
            return {each for each, _ in takewhile(lambda pair: pair[1] > revision, latest)}

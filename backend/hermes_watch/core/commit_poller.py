"""A short hold on a database after a write, to see the commit land.

In WAL mode the file event comes before the commit is visible, and no event follows it.
`PRAGMA data_version` shows the commit, but needs an open connection, and an idle connection
makes newer Hermes refuse maintenance. So we hold one for a second, and none at rest.
"""

import math
import os
import time
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.hermes.database import Database, ReusedConnection, database_files
from hermes_watch.hermes.files import modified_at, stamp

HOLD_S = 1.0
# Between looks: while a commit is awaited, and once one has been seen. Each look wakes a thread.
EAGER_TICK_S, CALM_TICK_S = 0.003, 0.04
# A thorough read this long after an event finds a commit slower than the hold.
RECHECK_AFTER_S = (2.0, 5.0, 15.0)


class CommitPoller:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._database: Database | None = None
        self._reused_connection: ReusedConnection | None = None
        self._seen: tuple[object, ...] | None = None
        self._inodes: list[int | None] = []
        self._until: float | None = None
        self._awaited_since: float | None = None
        self._rechecks: list[float] = []

    def tick_s(self, now: float) -> float:
        """How soon to `poll` again. A write can also be a checkpoint, which no commit follows."""
        if self._until is None:
            return math.inf
        if self._awaited_since is None:
            return CALM_TICK_S
        return min(max((now - self._awaited_since) / 4, EAGER_TICK_S), CALM_TICK_S)

    def renew(self, now: float) -> bool:
        """Call when the files have changed. True if the change must be announced now."""
        main, wal, _ = database_files(self._path)
        inodes = [found and found.inode for found in map(stamp, (main, wal))]
        if inodes != self._inodes:
            # A connection stays with a replaced file, and holding an unlinked one stops Hermes.
            self.release()
            self._inodes = inodes
        self.expect_late_commit(now)
        if not os.path.exists(wal):
            # With a rollback journal, the commit is the journal's removal: an event of its own.
            return True
        self._until, self._awaited_since = now + HOLD_S, now
        self._reused_connection = self._reused_connection or ReusedConnection(self._path)
        # Where no version can be had, the database may have just been damaged.
        return self.poll(now) or self._seen is None

    def poll(self, now: float) -> bool:
        """True if the database may have changed since the last call."""
        if self._until is None:
            return False
        before = self._seen
        try:
            self._database = self._database or Database(self._path, busy_wait_s=0)
            self._seen = self._database.query("PRAGMA data_version")[0]
        except SourceError:
            self._disconnect()
        # The first version of a connection says nothing of the commit.
        if (changed := self._seen != before) and before:
            self._awaited_since = None
        if now > self._until:
            self.release()
        return changed

    def expect_late_commit(self, now: float) -> None:
        """A re-check that is due sooner stays, so that a stream of writes cannot put it off."""
        planned = [now + delay for delay in RECHECK_AFTER_S]
        self._rechecks = [at for at in self._rechecks[:1] if at < planned[0]] + planned

    def was_written_lately(self) -> bool:
        times = filter(None, (modified_at(Path(file)) for file in database_files(self._path)))
        return time.time() - max(times, default=0) < max(RECHECK_AFTER_S)

    def recheck_due(self, now: float) -> bool:
        due = bool(self._rechecks) and self._rechecks[0] <= now
        self._rechecks = [at for at in self._rechecks if at > now]
        return due

    def release(self) -> None:
        self._disconnect()
        if self._reused_connection:
            self._reused_connection.close()
        self._until = self._reused_connection = None

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = self._seen = None

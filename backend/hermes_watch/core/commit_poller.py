"""A short hold on a database after a write, to see the commit land.

In WAL mode the file event comes before the commit is visible, and no event follows it.
`PRAGMA data_version` shows the commit, but needs an open connection. A writer that exits while we
have one cannot fold its WAL into the database, and a later restore beside that WAL corrupts it.
So we hold one only just after a write, and then take short looks at growing intervals.
"""

import math
import time
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.hermes.database import Database, ReusedConnection, database_files
from hermes_watch.hermes.files import modified_at, stamp

# This counts from the write itself, however late its event arrives.
HOLD_S = 0.12
# Between looks: while a commit is awaited, and once one has been seen. Each look wakes a thread.
EAGER_TICK_S, CALM_TICK_S = 0.003, 0.04
# A thorough read this long after an event finds a commit slower than the hold.
RECHECK_AFTER_S = (0.6, 2.0, 5.0, 15.0)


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
        self._recheck_by = math.inf
        self._may_exit_until = 0.0

    def tick_s(self, now: float) -> float:
        """How soon to `poll` again. A write can also be a checkpoint, which no commit follows."""
        if self._until is None:
            return self._next_recheck - now
        waited_s = math.inf if self._awaited_since is None else now - self._awaited_since
        return max(min(waited_s / 4, CALM_TICK_S, self._until - now), EAGER_TICK_S)

    def renew(self, now: float) -> bool:
        """Call when the files have changed. True if the change must be announced now."""
        main, wal, _ = database_files(self._path)
        inodes = [found and found.inode for found in map(stamp, (main, wal))]
        if inodes != self._inodes:
            # A connection stays with a replaced file, and holding an unlinked one stops Hermes.
            self.release()
            self._inodes = inodes
        self.expect_late_commit(now)
        # Without a WAL, the commit is the journal's removal: an event of its own.
        age_s = max(time.time() - (modified_at(Path(wal)) or 0), 0)
        self._may_exit_until = now + RECHECK_AFTER_S[0] if age_s < RECHECK_AFTER_S[0] else 0.0
        if age_s >= HOLD_S:
            self.release()
            return True
        self._until, self._awaited_since = now + HOLD_S - age_s, now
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
        if now >= self._until:
            self.release()
        return changed

    def expect_late_commit(self, now: float) -> None:
        """In a stream of writes each puts off the first re-check, but not the second."""
        self._rechecks = [now + delay for delay in RECHECK_AFTER_S]
        self._recheck_by = min(self._recheck_by, self._rechecks[1])

    def writer_may_exit(self, now: float) -> bool:
        """A program most often exits soon after its last write, so we then keep out of its way."""
        return now < self._may_exit_until

    def was_written_lately(self) -> bool:
        times = filter(None, (modified_at(Path(file)) for file in database_files(self._path)))
        return time.time() - max(times, default=0) < max(RECHECK_AFTER_S)

    def recheck_due(self, now: float) -> bool:
        if due := self._next_recheck <= now:
            self._rechecks, self._recheck_by = [at for at in self._rechecks if at > now], math.inf
        return due

    def release(self) -> None:
        self._disconnect()
        if self._reused_connection:
            self._reused_connection.close()
        self._until = self._reused_connection = None

    @property
    def _next_recheck(self) -> float:
        return min([self._recheck_by, *self._rechecks])

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = self._seen = None

"""One profile's journal and books, which are carried from one read to the next."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import tzinfo
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import msgspec

from hermes_watch import __version__
from hermes_watch.analysis.costs.prices import PriceList
from hermes_watch.analysis.costs.standings import Standings
from hermes_watch.collectors.base import Scope
from hermes_watch.collectors.costs.books import Books, SavedBooks
from hermes_watch.collectors.costs.journal import Journal
from hermes_watch.collectors.costs.observer import AdmittedJobs, Observer, sharing_objects
from hermes_watch.collectors.costs.scan import Scan
from hermes_watch.hermes.sessions.table import SessionTable
from hermes_watch.recent import Recent
from hermes_watch.store.ledger import LedgerStore, Position

# A restart redoes fewer chains than this.
SNAPSHOT_AFTER_CHAINS = 250
_SNAPSHOT_FORMAT = 2
_MOST_UNSAVED = 5000
_MOST_STANDINGS = 6


class _Snapshot(msgspec.Struct):
    """The books as they stood at a position in the store."""

    written_by: str
    position: Position
    absent: set[str]
    books: SavedBooks


class Ledger:
    """One thread at a time brings it up to date. Any other may `save`."""

    def __init__(self, scope: Scope) -> None:
        self._profile = scope.profile
        self._store = LedgerStore(scope.store.database, scope.profile.path)
        self.journal = Journal(self._store, scope.profile.path)
        self._observer = Observer(self.journal)
        self.books = Books(self.journal, self._observer)
        self.table: SessionTable | None = None
        self.progress = Scan(profile=scope.profile.name, step="sessions")
        self._is_new = True
        self._unsaved_snapshots: list[_Snapshot] = []
        self._standings: Recent[Hashable, tuple[threading.Lock, Standings]] = Recent(
            _MOST_STANDINGS
        )

    @contextmanager
    def standings(self, query: Hashable) -> Iterator[Standings]:
        """As that query last left them, if it was among the latest."""
        kept = self._standings.get(query) or (threading.Lock(), Standings())
        lock, standings = self._standings.keep(query, kept)
        with lock:
            yield standings

    def look(
        self,
        table: SessionTable | None,
        now: float,
        admitted_jobs: AdmittedJobs,
        reload: bool,
        prices: PriceList,
        zones: Sequence[tzinfo],
    ) -> None:
        """Takes in Hermes's tables and, with `reload`, what others have added to the store."""
        journal = self.journal
        snapshot = self._snapshot(prices, zones) if self._is_new and table else None
        if reload or self._is_new:
            journal.load(
                partial(sharing_objects, table.rows if table else {}),
                snapshot.position if snapshot else None,
            )
        self._is_new, self.table = False, table
        self._observer.look(table, now, admitted_jobs)
        if snapshot and journal.position and journal.position.has_reached(snapshot.position):
            self.books.restore(snapshot.books, prices, zones)
            journal.touched |= snapshot.absent ^ self._observer.absent()
            journal.touched.update(i for i, lives in journal.sessions.items() if len(lives) > 1)

    def read_log(self, log: Path, other_owner: Callable[[str], Path | None]) -> None:
        journal, before = self.journal, self.journal.cursor.places
        for done, call in enumerate(journal.cursor.new_calls(log), 1):
            is_ours = call.session_id in journal.sessions
            journal.add_call(call, None if is_ours else other_owner(call.session_id))
            if not done % _MOST_UNSAVED and not journal.failure:
                self.progress = Scan(profile=self._profile.name, step="log", done=done)
                journal.save()
        if journal.cursor.places != before:
            journal.note_cursor()

    def reconcile(self, progress: Callable[[float], None] = lambda _: None) -> bool:
        """Redoes the chains that are due, and tells whether there were any."""
        journal, books, total = self.journal, self.books, len(self.books.due)
        if total >= SNAPSHOT_AFTER_CHAINS:
            # The snapshot's position must lie after these changes, or a restart would redo them.
            journal.save()
        for done in books.redo_due():
            self.progress = Scan(
                profile=self._profile.name, step="reconciling", done=min(done, total), total=total
            )
            progress(min(done / max(total, 1), 1))
        sound = self.table and not journal.failure and not journal.damaged_notes
        if sound and journal.position and len(books.unsaved) >= SNAPSHOT_AFTER_CHAINS:
            absent = self._observer.absent()
            self._unsaved_snapshots = [
                _Snapshot(_writer(), journal.position, absent, books.saved())
            ]
        return bool(total)

    def save(self) -> None:
        # Taken first, since a snapshot must hold nothing that the store lacks.
        snapshots, self._unsaved_snapshots = self._unsaved_snapshots, []
        self.journal.save()
        for snapshot in () if self.journal.failure else snapshots:
            self._store.save_snapshot(msgspec.msgpack.encode(snapshot))

    def _snapshot(self, prices: PriceList, zones: Sequence[tzinfo]) -> _Snapshot | None:
        with suppress(msgspec.DecodeError):
            found = msgspec.msgpack.decode(self._store.snapshot() or b"", type=_Snapshot)
            if found.written_by == _writer() and found.books.holds_for(prices, zones):
                return found
        return None


@cache
def _writer() -> str:
    """Another release may reconcile or price differently."""
    return f"{__version__} {_SNAPSHOT_FORMAT} {version('genai-prices')}"

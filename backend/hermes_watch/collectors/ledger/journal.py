"""What we have seen of one profile's usage. It is whole in memory, and the store is its copy."""

import json
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import msgspec

from hermes_watch.analysis.costs.records import MINUTE_S, Batch, KeptSession, Mark
from hermes_watch.hermes.call_log import LogCursor
from hermes_watch.problems import SourceError
from hermes_watch.store.ledger import Call, Changes, LedgerStore, Position


class _Note(msgspec.Struct, omit_defaults=True):
    session: KeptSession | None = None
    mark: Mark | None = None


_NOTES = msgspec.json.Decoder(_Note)


class StoreReplacedError(Exception):
    """The store is not the one that the journal was loaded from."""


class Journal:
    """One thread at a time adds to it, holding `lock`. Any other may `save`."""

    def __init__(self, store: LedgerStore, profile_path: Path) -> None:
        self.sessions: dict[str, dict[float | None, KeptSession]] = {}
        """By id, and then by start."""
        self.batches: dict[str, dict[object, Batch]] = {}
        self.cursor = LogCursor()
        self.touched: set[str] = set()
        """The sessions whose entries are out of date."""
        self.lock = threading.Lock()
        self.saved_in_background = False
        self.damaged_notes = 0
        self._store, self._profile_path = store, profile_path
        self._marks: dict[object, dict[object, Mark]] = defaultdict(dict)
        self._digests: set[int] = set()
        self._load_failure: SourceError | None = None
        self._save_failure: SourceError | None = None
        self._position: Position | None = None
        self._unsaved = Changes()
        self._saving = threading.Lock()

    @property
    def failure(self) -> SourceError | None:
        return self._load_failure or self._save_failure

    def marks(self, session: KeptSession, part: str) -> list[Mark]:
        marks = self._marks.get((session.id, session.started_at, part), {})
        return sorted(marks.values(), key=lambda mark: (mark.at, mark.counters))

    def add_call(self, call: Call, owner: Path | None = None) -> None:
        """`owner` is the profile whose call it is, where that is another."""
        if owner or self._take_call(call):
            self._unsaved.calls.append((owner or self._profile_path, call))

    def note_cursor(self) -> None:
        self._unsaved.log_cursor = msgspec.json.encode(self.cursor).decode()

    def keep(self, session: KeptSession) -> None:
        self._take_session(session)
        self._note([session.id, session.started_at], _Note(session=session))

    def add_mark(self, mark: Mark) -> None:
        if self._take_mark(mark):
            self._note(
                [mark.session_id, mark.started_at, mark.part, *_slot(mark)], _Note(mark=mark)
            )

    def load(self) -> None:
        """Takes in what an earlier run, or another instance, has saved."""
        try:
            loaded = self._store.load(self._position)
        except SourceError as error:
            self._load_failure = error
            return
        if self._position and self._position.ledger != loaded.position.ledger:
            raise StoreReplacedError
        if loaded.log_cursor and not self._position and not self.cursor.places:
            # Without its cursor the log is read again, which changes nothing.
            with suppress(msgspec.DecodeError):
                self.cursor = msgspec.json.decode(loaded.log_cursor, type=LogCursor)
        self._position, self._load_failure = loaded.position, None
        for call in loaded.calls:
            self._take_call(call)
        for text in loaded.notes:
            try:
                self._take_note(_NOTES.decode(text))
            except msgspec.DecodeError:
                self.damaged_notes += 1

    def save(self) -> None:
        """What cannot be saved stays for the next try, and `failure` says why."""
        with self._saving:
            with self.lock:
                if not self._position or self._unsaved == Changes():
                    return
                ledger, changes, self._unsaved = self._position.ledger, self._unsaved, Changes()
            try:
                self._store.save(ledger, changes)
                self._save_failure = None
            except SourceError as error:
                with self.lock:
                    self._unsaved, self._save_failure = changes.then(self._unsaved), error

    def _note(self, key: list[object], note: _Note) -> None:
        self._unsaved.notes[json.dumps(key)] = msgspec.json.encode(note).decode()

    def _take_note(self, note: _Note) -> None:
        if note.mark:
            self._take_mark(note.mark)
        if session := note.session:
            ours = self.sessions.get(session.id, {}).get(session.started_at)
            if ours is None or session.total_tokens > ours.total_tokens:
                self._take_session(session)

    def _take_call(self, call: Call) -> bool:
        if call.digest in self._digests:
            return False
        self._digests.add(call.digest)
        batch, batches = Batch.of(call), self.batches.setdefault(call.session_id, {})
        known = batches.get(key := batch.key)
        batches[key] = known.joined(batch) if known else batch
        self.touched.add(call.session_id)
        return True

    def _take_session(self, session: KeptSession) -> None:
        self.sessions.setdefault(session.id, {})[session.started_at] = session
        self.touched.add(session.id)

    def _take_mark(self, mark: Mark) -> bool:
        marks = self._marks[mark.session_id, mark.started_at, mark.part]
        known = marks.get(_slot(mark))
        if known and known.counters >= mark.counters:
            return False
        marks[_slot(mark)] = mark
        self.touched.add(mark.session_id)
        return True


def _slot(mark: Mark) -> tuple[int, bool]:
    """A minute's latest mark stands for its others."""
    return int(mark.at // MINUTE_S), mark.watched

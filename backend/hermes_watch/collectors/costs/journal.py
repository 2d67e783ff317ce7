"""What we have seen of one profile's usage.

Every session is in memory. Calls and marks stay in the store, except for the sessions in use.
"""

import json
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from hermes_watch.analysis.costs.records import KeptSession, Mark
from hermes_watch.collectors.costs.session_history import SessionHistory, slot_of
from hermes_watch.hermes.logs.calls import LogCursor
from hermes_watch.problems import SourceError
from hermes_watch.store.ledger import Call, Changes, LedgerStore, Position, StoreReplacedError

SESSIONS_IN_USE = 64


class _Note(msgspec.Struct, omit_defaults=True):
    session: KeptSession | None = None
    mark: Mark | None = None


_NOTES = msgspec.json.Decoder(_Note)


class Journal:
    """One thread at a time adds to it. Any other may `save`."""

    def __init__(self, store: LedgerStore, profile_path: Path) -> None:
        self.sessions: dict[str, tuple[KeptSession, ...]] = {}
        """By id, one for each start."""
        self.cursor = LogCursor()
        self.touched: set[str] = set()
        """The sessions whose entries are out of date."""
        self.position: Position | None = None
        self.damaged_notes: set[int] = set()
        self._store, self._profile_path = store, profile_path
        self._in_use: dict[str, SessionHistory] = {}
        """The one that was used last is last."""
        self._unread: set[str] = set()
        """The sessions whose history the store could not give."""
        self._load_failure: SourceError | None = None
        self._save_failure: SourceError | None = None
        self._unsaved, self._being_saved = Changes(), Changes()
        self._changing, self._saving = threading.Lock(), threading.Lock()

    @property
    def failure(self) -> SourceError | None:
        return self._load_failure or self._save_failure

    def kept(self, session_id: str, started_at: float | None) -> KeptSession | None:
        lives = self.sessions.get(session_id, ())
        return next((session for session in lives if session.started_at == started_at), None)

    def histories(self, session_ids: Collection[str]) -> dict[str, SessionHistory]:
        found = {i: self._in_use.pop(i) for i in session_ids if i in self._in_use}
        if missing := {i: SessionHistory() for i in session_ids if i not in found}:
            self._fill(missing)
        self.forget_stale_histories()
        self._in_use |= found | missing
        return found | missing

    def forget_stale_histories(self) -> None:
        for stale in list(islice(self._in_use, max(len(self._in_use) - SESSIONS_IN_USE, 0))):
            del self._in_use[stale]

    def marks(self, session: KeptSession, part: str) -> list[Mark]:
        return self.histories([session.id])[session.id].marks(session, part)

    def add_call(self, call: Call, owner: Path | None = None) -> None:
        """`owner` is the profile whose call it is, where that is another."""
        if not owner:
            if (history := self._in_use.get(call.session_id)) and not history.take_call(call):
                return
            self.touched.add(call.session_id)
        with self._changing:
            self._unsaved.calls.append((owner or self._profile_path, call))

    def note_cursor(self) -> None:
        with self._changing:
            self._unsaved.log_cursor = msgspec.json.encode(self.cursor).decode()

    def keep(self, session: KeptSession) -> None:
        self._take_session(session)
        self.touched.add(session.id)
        with self._changing:
            self._unsaved.session_notes[json.dumps([session.id, session.started_at])] = _text(
                _Note(session=session)
            )

    def add_mark(self, mark: Mark) -> None:
        if self.histories([mark.session_id])[mark.session_id].take_mark(mark):
            self.touched.add(mark.session_id)
            key = json.dumps([mark.session_id, mark.started_at, mark.part, *slot_of(mark)])
            with self._changing:
                self._unsaved.mark_notes[key] = _text(_Note(mark=mark))

    def load(self, share: Callable[[KeptSession], KeptSession], booked: Position | None) -> None:
        """Takes in what an earlier run, or another instance, has saved.

        What lies before `booked` is in the books already, so it does not count as touched.
        """
        with self._saving:
            try:
                news = self._store.news(self.position or booked)
                if self.position and not news.position.has_reached(self.position):
                    raise StoreReplacedError
                since = self.position or Position(news.position.ledger)
                for note in self._decode(self._store.session_notes(since)):
                    if session := note.session:
                        ours = self.kept(session.id, session.started_at)
                        if ours is None or session.total_tokens > ours.total_tokens:
                            self._take_session(share(session))
            except SourceError as error:
                self._load_failure = error
                return
            if news.log_cursor and not self.position and not self.cursor.places:
                # Without its cursor the log is read again, which changes nothing.
                with suppress(msgspec.DecodeError):
                    self.cursor = msgspec.json.decode(news.log_cursor, type=LogCursor)
            self.position, self._load_failure = news.position, None
        for session_id in news.session_ids | self._unread:
            self._in_use.pop(session_id, None)
            self.touched.add(session_id)
        self._unread.clear()

    def save(self) -> None:
        """What cannot be saved stays for the next try, and `failure` says why."""
        with self._saving:
            with self._changing:
                if not self.position or self._unsaved == Changes():
                    return
                self._being_saved, self._unsaved = self._unsaved, Changes()
            try:
                self.position = self._store.save(self.position, self._being_saved)
                self._save_failure = None
            except SourceError as error:
                self._save_failure = error
            with self._changing:
                if self._save_failure:
                    self._unsaved = self._being_saved.then(self._unsaved)
                self._being_saved = Changes()

    def _fill(self, histories: dict[str, SessionHistory]) -> None:
        # Before the store is read, so that a save in between hides nothing.
        with self._changing:
            unsaved = self._being_saved.calls + self._unsaved.calls
            marks = [*self._being_saved.mark_notes.values(), *self._unsaved.mark_notes.values()]
        calls: list[Call] = []
        try:
            if self.position:
                calls, stored_marks = self._store.history(self.position.ledger, histories)
                marks += stored_marks
        except SourceError as error:
            self._load_failure = error
            self._unread.update(histories)
        calls += (c for at, c in unsaved if c.session_id in histories and at == self._profile_path)
        for call in calls:
            histories[call.session_id].take_call(call)
        for note in self._decode(marks):
            if note.mark and note.mark.session_id in histories:
                histories[note.mark.session_id].take_mark(note.mark)

    def _decode(self, texts: Iterable[str]) -> Iterator[_Note]:
        for text in texts:
            try:
                yield _NOTES.decode(text)
            except msgspec.DecodeError:
                self.damaged_notes.add(hash(text))

    def _take_session(self, session: KeptSession) -> None:
        others = (
            s for s in self.sessions.get(session.id, ()) if s.started_at != session.started_at
        )
        self.sessions[session.id] = (*others, session)


def _text(note: _Note) -> str:
    return msgspec.json.encode(note).decode()

"""Brings a profile's tool calls into our store. Each message is read once."""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from hermes_watch.hermes.database import Database
from hermes_watch.hermes.messages.edits import Edit, edits_in
from hermes_watch.hermes.messages.tool_calls import (
    ROWS_PER_QUERY,
    FinishedCall,
    MessagePlace,
    ToolCalls,
)
from hermes_watch.model import encodable
from hermes_watch.store.history import File, HistoryStore, ToolCount
from hermes_watch.units import DAY_S

_ONE_COMPACTION_S = 1

OpenStore = Callable[[], AbstractContextManager[HistoryStore]]
_Read = tuple[FinishedCall, list[tuple[str, str, Edit]]]


class CallScan:
    def __init__(self, state_db: Path, open_store: OpenStore) -> None:
        self.progress = 0.0
        """The share of the messages that has been read."""
        self._path, self._open_store = state_db, open_store
        self._lock = threading.Lock()
        # Ahead of the store by messages that held no call, which are not worth a write.
        self._places: tuple[MessagePlace, MessagePlace] | None = None

    def advance(self, most_rows: int, rest: Callable[[], object] = lambda: None) -> set[str]:
        """The topics that have news. Rests between queries, and gives way to a long scan."""
        if not self._lock.acquire(blocking=self.progress == 1):
            return set()
        try:
            if not os.path.lexists(self._path):
                self.progress = 1
                return set()
            with Database(self._path) as database:
                return self._advance(ToolCalls(database), most_rows, rest)
        finally:
            self._lock.release()

    def _advance(self, source: ToolCalls, most_rows: int, rest: Callable[[], object]) -> set[str]:
        with self._open_store() as store:
            saved = MessagePlace(*store.place())
        place = self._places[1] if self._places and self._places[0] == saved else saved
        # In another database it starts again, and the keys keep it from counting twice.
        is_rescan = not source.still_holds(place)
        place = MessagePlace() if is_rescan else place
        first_id, last_id = source.id_range()
        if last_id - place.message_id > most_rows:
            self.progress = _share(place, first_id, last_id)
        read: list[_Read] = []
        for query in range(most_rows // ROWS_PER_QUERY):
            if place.message_id >= last_id:
                break
            if query:
                rest()
            calls, following = source.after(place)
            place = following if following != place else MessagePlace(last_id)
            read += [(replace(c, arguments={}, result=""), list(edits_in(c))) for c in calls]
        topics: set[str] = set()
        if read or is_rescan or place.message_id - saved.message_id > most_rows:
            with self._open_store() as store:
                store.lock()
                if store.place() != saved:
                    return topics
                topics = _keep(store, source, read)
                store.move_to(*place)
            saved = place
        self._places = saved, place
        self.progress = _share(place, first_id, last_id)
        return topics


def _share(place: MessagePlace, first_id: int, last_id: int) -> float:
    if place.message_id >= last_id:
        return 1
    return max(place.message_id - first_id + 1, 0) / (last_id - first_id + 1)


def _keep(store: HistoryStore, source: ToolCalls, read: Iterable[_Read]) -> set[str]:
    days: dict[tuple[float, str], list[FinishedCall]] = {}
    topics: set[str] = set()
    copied_at: dict[int, float] = {}
    for call, edits in read:
        where = call.result_id, encodable(call.session_id), call.message_id
        earlier = store.counted_as(call.key)
        store.count_as(call.key, call.result_id)
        # Some models repeat ids. What is still in the model's context has not been copied,
        # unless it is itself a copy from the same compaction.
        if earlier is not None and (
            abs(call.at - copied_at.get(call.key, 0)) < _ONE_COMPACTION_S
            or not (earlier < call.result_id and source.is_in_context(earlier, call.session_id))
        ):
            copied_at[call.key] = call.at
            if edits and not source.exists(earlier):
                store.move_call(earlier, where)
            continue
        days.setdefault((call.at // DAY_S, call.tool), []).append(call)
        for skill, file, edit in edits:
            store.add_call(File(skill, file), call.at, edit, where)
            topics.add("skills" if skill else "memory")
    for calls in days.values():
        store.add_to_day(_count(calls))
        topics.add("system")
    return topics


def _count(calls: list[FinishedCall]) -> ToolCount:
    failed = sorted((call for call in calls if call.failure), key=lambda call: call.at)
    totals = encodable(calls[0].tool), len(calls), len(failed), max(call.at for call in calls)
    if not failed:
        return ToolCount(*totals, None, None, None, None)
    last = failed[-1]
    reason = encodable(last.failure)
    return ToolCount(*totals, last.at, reason, last.session_id, last.message_id)

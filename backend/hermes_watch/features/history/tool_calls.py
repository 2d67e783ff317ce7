"""Brings a profile's tool calls into our store. Each message is read once."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from hermes_watch.core.collector import Collector, Reading
from hermes_watch.core.scheduler import Job
from hermes_watch.core.sources import DatabaseSource
from hermes_watch.features.history.store import (
    HistoryStore,
    ToolCount,
    TrackedFile,
    open_history,
    reporting_failures,
)
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.messages.edits import Edit, edits_in
from hermes_watch.hermes.messages.tool_calls import FinishedCall, MessagePlace, ToolCalls
from hermes_watch.hermes.values import encodable
from hermes_watch.units import DAY_S

_ONE_COMPACTION_S = 1
_ROWS_PER_SAVE = 8192

_Read = tuple[FinishedCall, list[tuple[str, str, Edit]]]


class ScanPosition(NamedTuple):
    saved: MessagePlace
    read: MessagePlace
    """This can be ahead of `saved` by messages that held no call, which are not worth a write."""


def _read(reading: Reading[ScanPosition | None]) -> ScanPosition | None:
    if not os.path.lexists(path := reading.profile.state_db):
        return None
    with reporting_failures(reading), Database(path) as database:
        return _advance(reading, ToolCalls(database))
    return None


def _advance(reading: Reading[ScanPosition | None], source: ToolCalls) -> ScanPosition | None:
    with open_history(reading.scope) as store:
        saved = MessagePlace(*store.place())
    place = reading.previous.read if reading.previous and reading.previous.saved == saved else saved
    # If the database was replaced, the scan starts again. The calls' keys prevent double counts.
    is_rescan = not source.still_holds(place)
    place = MessagePlace() if is_rescan else place
    first_id, last_id = source.id_range()
    read: list[_Read] = []
    while place.message_id < last_id and reading.has_time():
        calls, following = source.after(place)
        place = following if following != place else MessagePlace(last_id)
        read += [(replace(c, arguments={}, result=""), list(edits_in(c))) for c in calls]
    if (done := _share(place, first_id, last_id)) < 1:
        message = f"Its tool calls are being read, oldest first: {done:.0%} so far."
        reading.unfinished(reading.profile.state_db, done, message)
    if read or is_rescan or place.message_id - saved.message_id > _ROWS_PER_SAVE:
        with open_history(reading.scope) as store:
            store.lock()
            if store.place() != saved:
                # Another instance has saved these messages meanwhile.
                return None
            topics = _keep(store, source, read)
            store.move_to(*place)
        # During a scan, the core announces its progress at a steady pace.
        reading.scope.core.topics.announce(topics if done == 1 else set())
        saved = place
    return ScanPosition(saved, place)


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
            store.add_call(TrackedFile(skill, file), call.at, edit, where)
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


# This collector has no topic, so that a message with no tool call does not make pages ask for
# memory again.
TOOL_CALLS = Collector(None, lambda scope: [DatabaseSource(scope.profile.state_db)], _read)
INDEX_HISTORY = Job(
    "index_history",
    lambda core: core.gather(TOOL_CALLS, None),
    every_s=60,
    topics={"sessions"},
    least_gap_s=1,
    start_after_s=1,
)

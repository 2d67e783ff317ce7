"""Rebuilds one file's history from the calls that edited it and from our snapshots of it.

The calls are replayed. Whatever a snapshot then shows besides was changed some other way.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from hermes_watch.features.history.differences import (
    TextChange,
    apply,
    between_entries,
    between_texts,
    entries_of,
)
from hermes_watch.hermes.memory import SEPARATOR
from hermes_watch.hermes.messages.edits import Edit
from hermes_watch.units import HOUR_S

# A call's result is stored after its write, and before Hermes 0.19 only when the turn is over.
LATEST_RESULT_S = 6 * HOUR_S
_MOST_LATE_CALLS = 50
# Before the first snapshot, nothing tells us of entries that went some other way.
_MOST_UNCHECKED_ENTRIES = 200


class EditCall(NamedTuple):
    id: int
    at: float
    edit: Edit


class Snapshot(NamedTuple):
    id: int
    at: float
    text: str | None
    """This is None while there is no such file."""
    is_first: bool
    """The text of a first snapshot was written at an unknown time, so it counts as no change."""


class ReplayedFact(NamedTuple):
    cause: EditCall | Snapshot
    at: float
    differences: list[TextChange]
    seen_in: int | None
    """This is the id of the first snapshot that shows the change."""


def replay(
    text: str | None, calls: Iterable[EditCall], snapshots: Iterable[Snapshot], by_entries: bool
) -> Iterator[ReplayedFact]:
    """Replays the calls and snapshots on top of `text`. Inputs and results come oldest first."""
    waiting = deque(calls)

    def take(snapshot: Snapshot | None) -> ReplayedFact:
        nonlocal text
        call, is_checked = waiting.popleft(), snapshot and not snapshot.is_first
        text, difference = apply(
            call.edit, text, snapshot.text if is_checked and snapshot else None
        )
        if by_entries and snapshot and not is_checked:
            text = SEPARATOR.join(entries_of(text)[-_MOST_UNCHECKED_ENTRIES:])
        at = min(call.at, snapshot.at) if snapshot else call.at
        return ReplayedFact(call, at, [difference] if difference else [], snapshot and snapshot.id)

    for snapshot in snapshots:
        while waiting and waiting[0].at < snapshot.at:
            yield take(snapshot)
        late = takewhile(lambda call: call.at < snapshot.at + LATEST_RESULT_S, waiting)  # noqa: B023
        for _ in range(_already_made(text, list(islice(late, _MOST_LATE_CALLS)), snapshot)):
            yield take(snapshot)
        between = between_entries if by_entries else between_texts
        rest = [] if snapshot.is_first else list(between(text, snapshot.text))
        yield ReplayedFact(snapshot, snapshot.at, rest, snapshot.id)
        text = snapshot.text
    while waiting:
        yield take(None)


def _already_made(text: str | None, calls: Sequence[EditCall], snapshot: Snapshot) -> int:
    """Returns how many later calls the snapshot already shows: the fewest that fit it best."""
    wanted = _parts(snapshot.text)
    distances = [len(_parts(text) ^ wanted)]
    for call in calls:
        if not distances[-1]:
            break
        text, _ = apply(call.edit, text, None if snapshot.is_first else snapshot.text)
        distances.append(len(_parts(text) ^ wanted))
    return distances.index(min(distances))


def _parts(text: str | None) -> set[str]:
    return set((text or "").splitlines()) - {SEPARATOR.strip()}

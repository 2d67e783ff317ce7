"""Works out the changes from the facts in our store, and presents them."""

import json
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Literal

from pydantic import Field

from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.features.history.differences import Action, LineKind, TextChange
from hermes_watch.features.history.replay import (
    LATEST_RESULT_S,
    EditCall,
    ReplayedFact,
    replay,
)
from hermes_watch.features.history.snapshots import holds_entries
from hermes_watch.features.history.store import HistoryStore, StoredChange, TrackedFile
from hermes_watch.hermes.sessions.row import SessionRow

MOST_LINES = 400
MOST_LINE_CHARS = 4000


class DiffLine(Model):
    kind: LineKind = Field(description="A `gap` stands for lines that are the same.")
    text: str


class Change(Model):
    id: str
    profile: str
    at: Time
    kind: Literal["memory", "skill"]
    file: str = Field(
        description="MEMORY.md, USER.md or SOUL.md, or a path inside the skill's folder."
    )
    skill: str | None
    skill_id: str | None = Field(description="Null once the skill has gone.")
    action: Action = Field(
        description="Of one entry in MEMORY.md and USER.md, and otherwise of the file."
    )
    source: Literal["call", "snapshot"] = Field(
        description="`snapshot` where no stored call explains it: a background review, the "
        "curator, a person."
    )
    conversation_id: str | None = Field(
        description="Null for a snapshot, and once Hermes has deleted the session."
    )
    conversation_title: str | None
    message_id: int | None
    diff: list[DiffLine]
    exact: bool = Field(
        description="False where the earlier text is unknown, or known only as far as the call "
        "quotes it."
    )
    truncated: bool


def work_out_changes(store: HistoryStore) -> None:
    if not store.files_to_replay():
        return
    store.lock()
    for file, oldest_at in store.files_to_replay().items():
        for step in _steps(store, file, oldest_at):
            rows = ((file.skill, step.at, d.action, d.exact, _lines(d)) for d in step.differences)
            store.save_changes(step.cause.id, step.seen_in, rows)


def _steps(store: HistoryStore, file: TrackedFile, oldest_at: float) -> Iterable[ReplayedFact]:
    """Replays a file from the last snapshot that no new fact can affect."""
    if settled := store.last_snapshot(file, oldest_at - LATEST_RESULT_S):
        return _replay(store, file, settled.id, settled.text)
    # In the hours after the first snapshot, a full replay would take every call ever made. They are
    # only for a call whose write the snapshot already shows, and such a call does not fit it.
    for first in store.snapshots_after(file, 0)[:1]:
        if first.is_first and first.at < oldest_at:
            steps = list(_replay(store, file, first.id, first.text))
            of_calls = (step.differences for step in steps if isinstance(step.cause, EditCall))
            if all(found and found[0].exact for found in of_calls):
                return steps
    return _replay(store, file, 0, None)


def _replay(
    store: HistoryStore, file: TrackedFile, after: int, text: str | None
) -> Iterable[ReplayedFact]:
    calls, snapshots = store.calls_after(file, after), store.snapshots_after(file, after)
    return replay(text, calls, snapshots, holds_entries(file))


def _lines(difference: TextChange) -> str:
    """Keeps one line and one character more than is served, which shows that there was more."""
    lines = islice(difference.lines(), MOST_LINES + 1)
    cut = [(kind, text[: MOST_LINE_CHARS + 1]) for kind, text in lines]
    return json.dumps(cut, ensure_ascii=False, separators=(",", ":"))


def present(
    stored: StoredChange,
    profile: str,
    sessions: Mapping[str, SessionRow],
    skill_ids: Mapping[str, str],
) -> Change:
    lines, session = json.loads(stored.lines), sessions.get(stored.session_id or "")
    return Change(
        id=f"{stored.fact}-{stored.number}",
        profile=profile,
        at=time_of(stored.at),
        kind="skill" if stored.skill else "memory",
        file=stored.file,
        skill=stored.skill or None,
        skill_id=skill_ids.get(stored.skill),
        action=stored.action,
        source="call" if stored.session_id else "snapshot",
        conversation_id=session and session.id,
        conversation_title=session and session.title,
        message_id=stored.message_id if session else None,
        diff=[DiffLine(kind=kind, text=t[:MOST_LINE_CHARS]) for kind, t in lines[:MOST_LINES]],
        exact=stored.exact,
        truncated=len(lines) > MOST_LINES or any(len(t) > MOST_LINE_CHARS for _, t in lines),
    )

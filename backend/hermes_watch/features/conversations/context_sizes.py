"""Keeps each conversation's prompt size and model in the index, so that lists can sort by them.

A size can take a read of all its messages, so this is done only once a list asks for it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from hermes_watch.core.collector import Collector, Reading, no_sources
from hermes_watch.core.index import IN_LIST, Tables, as_json, placeholders
from hermes_watch.core.wording import plural
from hermes_watch.errors import SourceError
from hermes_watch.features.conversations.collector import CONVERSATIONS
from hermes_watch.features.conversations.context_budget import ModelSetup
from hermes_watch.features.conversations.from_hermes import ProfileConversations
from hermes_watch.features.logs import LOG_CHANGES
from hermes_watch.features.sessions import SESSION_CHANGES
from hermes_watch.hermes.values import encodable

CONTEXT_TABLES = f"""
CREATE TABLE contexts (
    profile, id, due, last_active_at, tokens, limit_tokens, {", ".join(ModelSetup._fields)},
    PRIMARY KEY (profile, id)
) WITHOUT ROWID;
CREATE INDEX contexts_due ON contexts (profile, due, last_active_at);
"""
# For ranking alone, an unknown threshold is taken to be that of a window of 200,000 tokens.
USUAL_THRESHOLD = 150_000
_DONE, _DUE, _FAILED = 0, 1, 2
_PER_STEP = 8


@dataclass
class _SeenChanges:
    revisions: dict[str, int] = field(default_factory=dict)
    gateway_sizes: dict[str, int] = field(default_factory=dict)


def _read(reading: Reading[object]) -> object:
    """Returns the inputs of the limits, so that the next read can tell if they have changed."""
    sources, profile = reading.use(CONVERSATIONS), reading.profile
    if not (table := sources.table) or reading.used[CONVERSATIONS].is_partial:
        return None

    @contextmanager
    def conversations() -> Iterator[ProfileConversations]:
        with reading.index.reading() as tables:
            own = ProfileConversations(profile, sources, table, tables, agents=())
            with own.database:
                yield own

    def limit_of(setup: ModelSetup) -> int:
        window = setup.window(sources.catalogues)
        threshold = setup.threshold(sources.catalogues, table.era)
        return threshold or (window.tokens if window else USUAL_THRESHOLD)

    with conversations() as own:
        sizes = reading.load(profile.state_db, lambda _: own.gateway_sizes) or {}
    terms = sources.catalogues, table.era
    with reading.index.writing() as tables:
        _mark_due(tables, profile.name, sizes)
        if terms != reading.previous:
            _set_limits(tables, profile.name, limit_of)
    while True:
        with conversations() as own:
            sql = (
                "SELECT id FROM contexts WHERE profile = ? AND due = ? ORDER BY last_active_at DESC"
            )
            due = own.index.tables.column(f"{sql} LIMIT {_PER_STEP}", profile.name, _DUE)
            if not due or not reading.has_time():
                _report(reading, own.index.tables, is_finished=not due)
                return terms
            rows = [(*_measure(own, each, limit_of), profile.name, each) for each in due]
        with reading.index.writing() as tables:
            tables.run_for_each(
                f"UPDATE contexts SET (due, tokens, limit_tokens, {', '.join(ModelSetup._fields)}) "
                f"= (?, ?, ?, {placeholders(ModelSetup._fields)}) WHERE profile = ? AND id = ?",
                rows,
            )


def _mark_due(tables: Tables, profile: str, gateway_sizes: dict[str, int]) -> None:
    seen = tables.state(profile, "contexts", _SeenChanges) or _SeenChanges()
    sizes = {encodable(session_id): tokens for session_id, tokens in gateway_sizes.items()}
    changed = {session_id for session_id, _ in sizes.items() ^ seen.gateway_sizes.items()}
    for feed in SESSION_CHANGES, LOG_CHANGES:
        if changes := tables.changes(feed, profile, seen.revisions.get(feed, 0), most=-1):
            seen.revisions[feed] = max(changes.values())
            changed.update(changes)
    if not changed:
        return
    ids = as_json([*changed])
    tables.run(f"DELETE FROM contexts WHERE profile = ? AND id {IN_LIST}", profile, ids)
    tables.run(
        "REPLACE INTO contexts (profile, id, due, last_active_at) "
        f"SELECT profile, conversation_id, {_DUE}, last_active_at FROM sessions "
        f"WHERE profile = ? AND id {IN_LIST}",
        *(profile, ids),
    )
    tables.run(f"UPDATE contexts SET due = {_DUE} WHERE profile = ? AND due = {_FAILED}", profile)
    tables.set_state(profile, "contexts", _SeenChanges(seen.revisions, sizes))


def _set_limits(tables: Tables, profile: str, limit_of: Callable[[ModelSetup], int]) -> None:
    columns = ", ".join(ModelSetup._fields)
    setups = tables.rows(f"SELECT DISTINCT {columns} FROM contexts WHERE profile = ?", profile)
    tables.run_for_each(
        "UPDATE contexts SET limit_tokens = ? "
        f"WHERE profile = ? AND ({columns}) IS ({placeholders(ModelSetup._fields)})",
        [(limit_of(ModelSetup._make(setup)), profile, *setup) for setup in setups],
    )


def _measure(
    own: ProfileConversations, conversation_id: str, limit_of: Callable[[ModelSetup], int]
) -> tuple[object, ...]:
    if not (conversation := own.find(conversation_id)):
        return _DONE, None, None, *ModelSetup(None, None, None, None)
    try:
        due, size = _DONE, conversation.prompt_size()
    except SourceError as error:
        own.failure, due, size = error, _FAILED, None
    return due, size and size.tokens, limit_of(conversation.setup), *conversation.setup


def _report(reading: Reading[object], tables: Tables, is_finished: bool) -> None:
    path, name = reading.profile.state_db, reading.profile.name
    sql = "SELECT count(*) FROM contexts WHERE profile = ? AND due = ?"
    if failed := tables.value(sql, name, _FAILED):
        reading.report(
            path, "unreadable", f"The size of {plural(failed, 'prompt')} cannot be read."
        )
    if not is_finished:
        done, due = (tables.value(sql, name, state) for state in (_DONE, _DUE))
        message = f"Prompts are being measured, {done / (done + due):.0%} so far, the newest first."
        reading.unfinished(path, done / (done + due), message)


CONTEXT_SIZES = Collector(None, no_sources, _read, uses=[CONVERSATIONS])

"""Keeps each conversation's prompt size and model in the index, so that lists can sort by them.

A size can take a read of all its messages, so this is done only once a list asks for it.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from hermes_watch.core.collector import Collector, Reading, no_sources
from hermes_watch.core.index import IN_LIST, Tables, as_json, placeholders
from hermes_watch.errors import SourceError
from hermes_watch.features.conversations.collector import CONVERSATIONS
from hermes_watch.features.conversations.context_budget import ModelSetup
from hermes_watch.features.conversations.from_hermes import ProfileConversations
from hermes_watch.features.logs import LOG_CHANGES
from hermes_watch.features.sessions import SESSION_CHANGES, Feed, redo_changed
from hermes_watch.hermes.values import encodable

CONTEXT_TABLES = f"""
CREATE TABLE contexts (
    profile, id, tokens, limit_tokens, {", ".join(ModelSetup._fields)},
    PRIMARY KEY (profile, id)
) WITHOUT ROWID;
"""
# For ranking alone, an unknown threshold is taken to be that of a window of 200,000 tokens.
USUAL_THRESHOLD = 150_000
_GATEWAY_SIZES = "gateway sizes"


def _read(reading: Reading[object]) -> object:
    """Returns the inputs of the limits, so that the next read can tell if they have changed."""
    sources, profile = reading.use(CONVERSATIONS), reading.profile
    if not (table := sources.table) or reading.used[CONVERSATIONS].is_partial:
        return None

    @contextmanager
    def conversations() -> Iterator[ProfileConversations]:
        with reading.index.reading() as tables:
            own = ProfileConversations(reading.scope.core, profile, sources, table, tables)
            with own.database:
                yield own

    def limit_of(setup: ModelSetup) -> int:
        window = setup.window(sources.catalogues)
        threshold = setup.threshold(sources.catalogues, table.era)
        return threshold or (window.tokens if window else USUAL_THRESHOLD)

    def redo(ids: Iterable[str]) -> list[str]:
        rows, failed, redone = [], [], []
        with conversations() as own:
            for conversation_id in ids:
                redone.append(conversation_id)
                if not (each := own.find(conversation_id)):
                    continue
                try:
                    size = each.prompt_size()
                except SourceError as error:
                    own.failure, size = error, None
                    reading.report(
                        profile.state_db, "unreadable", "A prompt's size cannot be read."
                    )
                    failed.append(each.id)
                rows.append((each.id, size and size.tokens, limit_of(each.setup), *each.setup))
        with reading.index.writing() as tables:
            sql = f"DELETE FROM contexts WHERE profile = ? AND id {IN_LIST}"
            tables.run(sql, profile.name, as_json(redone))
            sql = f"REPLACE INTO contexts VALUES (?, ?, ?, ?, {placeholders(ModelSetup._fields)})"
            tables.run_for_each(sql, [(profile.name, *row) for row in rows])
        return failed

    with conversations() as own:
        sizes = reading.load(profile.state_db, lambda _: own.gateway_sizes) or {}
    terms = sources.catalogues, table.era
    with reading.index.writing() as tables:
        _note_gateway_sizes(tables, profile.name, sizes)
        if terms != reading.previous:
            _set_limits(tables, profile.name, limit_of)
    feeds = [Feed(name, profile.name) for name in (SESSION_CHANGES, LOG_CHANGES, _GATEWAY_SIZES)]
    redo_changed(reading, "prompt sizes", feeds, redo)
    return terms


def _note_gateway_sizes(tables: Tables, profile: str, gateway_sizes: dict[str, int]) -> None:
    seen = tables.state(profile, _GATEWAY_SIZES, dict[str, int]) or {}
    sizes = {encodable(session_id): tokens for session_id, tokens in gateway_sizes.items()}
    if changed := {session_id for session_id, _ in sizes.items() ^ seen.items()}:
        tables.note_changes(_GATEWAY_SIZES, profile, changed)
        tables.set_state(profile, _GATEWAY_SIZES, sizes)


def _set_limits(tables: Tables, profile: str, limit_of: Callable[[ModelSetup], int]) -> None:
    columns = ", ".join(ModelSetup._fields)
    setups = tables.rows(f"SELECT DISTINCT {columns} FROM contexts WHERE profile = ?", profile)
    tables.run_for_each(
        "UPDATE contexts SET limit_tokens = ? "
        f"WHERE profile = ? AND ({columns}) IS ({placeholders(ModelSetup._fields)})",
        [(limit_of(ModelSetup._make(setup)), profile, *setup) for setup in setups],
    )


CONTEXT_SIZES = Collector(None, no_sources, _read, uses=[CONVERSATIONS])

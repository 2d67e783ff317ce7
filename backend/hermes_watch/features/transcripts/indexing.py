"""Makes a copy searchable once Hermes has removed its session. Until then, Hermes is searched."""

from dataclasses import dataclass

from hermes_watch.core.collector import Collector, Reading, is_partial, no_sources
from hermes_watch.core.store import StoreError
from hermes_watch.features.sessions import SESSION_CHANGES, SESSIONS, SessionIndex
from hermes_watch.features.transcripts.store import CopyStore

_MOST_CHANGES = 100


@dataclass(frozen=True)
class _Progress:
    ledger: int
    revision: int
    left: list[str]


def _read(reading: Reading[_Progress | None]) -> _Progress | None:
    core, profile = reading.scope.core, reading.profile
    store = CopyStore(core.state_dir)
    if not store.size_bytes or is_partial(reading.problems):
        return None
    try:
        progress = _progress(reading, store, core.identities.id_of(profile))
        if left := progress.left:
            with store.writing(progress.ledger) as copies:
                copies.index(left.pop())
                while left and reading.has_time():
                    copies.index(left.pop())
    except StoreError as error:
        reading.report(store.path, error.kind, str(error))
        return None
    if left:
        reading.unfinished(store.path, 0, f"{len(left):,} copies cannot be searched yet.")
    return progress


def _progress(reading: Reading[_Progress | None], store: CopyStore, ledger: int) -> _Progress:
    """Compares the copies with Hermes's sessions, unless it is plain that none has gone."""
    core, name, last = reading.scope.core, reading.profile.name, reading.previous
    with reading.index.reading() as tables:
        index, revision = SessionIndex(tables, name), tables.revision(SESSION_CHANGES, name)
        if last and last.ledger == ledger:
            changes = tables.changes(SESSION_CHANGES, name, last.revision, _MOST_CHANGES)
            if len(changes) < _MOST_CHANGES and not index.lacks(changes):
                return _Progress(ledger, revision, last.left)
    with core.store.transaction() as connection:
        ledgers = [each for (each,) in connection.execute("SELECT id FROM ledgers")]
    with store.writing(ledger) as copies:
        copies.claim(name, ledgers)
        waiting = copies.not_indexed()
    with reading.index.reading() as tables:
        return _Progress(ledger, revision, SessionIndex(tables, name).lacks(waiting))


SEARCHABLE_COPIES = Collector(None, no_sources, _read, uses=[SESSIONS], outlives_profiles=True)

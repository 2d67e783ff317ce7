"""Gives each profile an id in the store that outlasts its name and its path.

A table of the store can go by that id, or by the profile's name in a column `profile`. Every such
column is rewritten when the profile is renamed or deleted.
"""

import math
import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from hermes_watch.core.facts import fact_store
from hermes_watch.core.index import TABLES_BY_PROFILE, Tables
from hermes_watch.core.recognition import Ledger, Recognition
from hermes_watch.core.sources import DatabaseSource, Stamps
from hermes_watch.core.store import StoreError
from hermes_watch.hermes.birth import birth_of
from hermes_watch.hermes.evidence import Evidence
from hermes_watch.hermes.home import DEFAULT_PROFILE, Profile

if TYPE_CHECKING:
    from hermes_watch.core.core import Core

_RETRY_AFTER_S = 2.0


class _Holder(NamedTuple):
    """The index goes by name, so it notes whose rows it holds under each."""

    ledger: int | None
    folder: str | None


@dataclass
class _Known:
    ranked: list[Profile] = field(default_factory=list)
    ledgers: dict[Profile, Ledger] = field(default_factory=dict)
    stored_ids: set[int] = field(default_factory=set)
    undecided: dict[Profile, Stamps] = field(default_factory=dict)
    """These have had no session yet, and their first could show them to be a deleted profile."""
    failure: StoreError | None = None
    signs: object = None
    retry_at: float = math.inf


class Identities:
    """None of its methods may be called within a transaction on the store or the index."""

    def __init__(self, core: "Core") -> None:
        self._core, self._known, self._lock = core, _Known(), threading.RLock()

    def id_of(self, profile: Profile) -> int:
        """Returns the key for what is stored about a profile. Raises StoreError.

        It follows the profile through a rename, a move and a restore. A copy gets its own, and so
        does a new profile with an old name.
        """
        known = self._current(retries=True)
        if known.failure:
            raise StoreError(known.failure.kind, str(known.failure))
        if profile not in known.ledgers:
            raise StoreError("busy", "Has no place for a profile that has just been removed.")
        return known.ledgers[profile].id

    def ranked(self) -> list[Profile]:
        """Returns all profiles, the oldest first, with the deleted ones that have usage."""
        return self._current().ranked

    def deleted(self) -> dict[str, float]:
        """Returns when each deleted profile was found to be gone, by its marked name."""
        ledgers = self._current().ledgers.values()
        return {each.name: each.removed_at for each in ledgers if each.removed_at}

    def refresh(self) -> None:
        """Makes sure that the index holds nothing of another profile under a present name."""
        self._current()

    def _current(self, retries: bool = False) -> _Known:
        def is_current(known: _Known) -> bool:
            if time.monotonic() > known.retry_at or (retries and known.failure):
                return False
            is_unwritten = all(_stamps(each) == old for each, old in known.undecided.items())
            return is_unwritten and known.signs == self._signs()

        if not is_current(self._known):
            with self._lock:
                if not is_current(self._known):
                    known = self._core.retrying(self._identify)
                    # A deleted profile has no files whose change would put its results out of date.
                    for profile in set(known.ranked) - set(self._known.ranked):
                        self._core.cache.expire_profile(profile)
                    self._known = known
        return self._known

    def _signs(self) -> object:
        """These are cheap to read, and change whenever the answer can."""
        folders = [(each.name, birth_of(each.path)) for each in self._core.home.profiles()]
        return self._core.index, birth_of(self._core.store.path), folders

    def _identify(self) -> _Known:
        # The signs are those from before we look, so that a change meanwhile is noticed.
        signs, profiles = self._signs(), self._core.home.profiles()
        stamps = {each: _stamps(each) for each in profiles}
        found = sorted(map(Evidence, profiles), key=_by_age)
        known = _Known(ranked=[each.profile for each in found])
        if found:
            self._save_under_former_names()
            try:
                with self._core.store.transaction() as connection:
                    known = self._register(connection, found, stamps)
            except StoreError as error:
                known.failure = error
            self._label_index(known, {each.profile: each.folder for each in found})
        if known.undecided and any(each.is_incomplete for each in found):
            known.retry_at = time.monotonic() + _RETRY_AFTER_S
        known.signs = signs
        return known

    def _save_under_former_names(self) -> None:
        """A profile that has been renamed or deleted may have left facts that are not yet saved."""
        index = self._core.index
        for profile, ledger in self._known.ledgers.items():
            with index.reading() as tables:
                holder = tables.state(profile.name, "holder", _Holder)
            is_its_own = holder and holder.ledger == ledger.id
            while is_its_own and fact_store(self._core, profile).save(index, ledger.id):
                pass

    def _register(
        self,
        connection: sqlite3.Connection,
        found: Sequence[Evidence],
        stamps: Mapping[Profile, Stamps],
    ) -> _Known:
        stored = Recognition(connection, found)
        ledgers = self._updated(stored, found)
        if not set(ledgers) <= set(stored.ledgers):
            # Another instance may be doing the same, so we decide again under the write lock.
            connection.execute("BEGIN IMMEDIATE")
            ledgers = self._updated(stored := Recognition(connection, found), found)
            _write(connection, stored.ledgers, ledgers)
        known = _Known(stored_ids={each.id for each in stored.ledgers})
        has_deleted = any(each.removed_at for each in ledgers)
        for ledger in sorted(ledgers, key=lambda each: (each.name != DEFAULT_PROFILE, each.rank)):
            profile, has_sessions = Profile(ledger.name, ledger.path), stored.has_rows(ledger)
            if not ledger.removed_at or has_sessions or stored.has_rows(ledger, "ledger_calls"):
                known.ledgers[profile] = ledger
            if has_deleted and not has_sessions and profile in stamps:
                known.undecided[profile] = stamps[profile]
        known.ranked = list(known.ledgers)
        return known

    def _updated(self, stored: Recognition, found: Sequence[Evidence]) -> list[Ledger]:
        """Returns the home's ledgers as they should now be."""
        home, own = self._core.home, stored.home()[1]
        matched = stored.profiles(own)
        home_id = next((each.home for each in own if each.home), None) or _new_id()
        ranks = count(max((each.rank or 0 for each in own), default=0) + 1)
        ledgers = []
        for each in found:
            path, times = each.profile.path, " ".join(sorted(each.folder_times))
            old = matched.get(each.profile.name) or Ledger(_new_id(), path)
            ledgers.append(
                Ledger(old.id, path, home_id, old.rank or next(ranks), each.folder, times)
            )
        if self._core.home_problems():
            # Profiles that cannot be listed have not been deleted.
            return ledgers
        for old in (each for each in own if each not in matched.values()):
            taken = {each.name for each in (*own, *ledgers)}
            name = old.name if old.removed_at else _marked_as_deleted(old.name, taken)
            gone = replace(old, path=home.profiles_folder / name, home=home_id)
            ledgers.append(
                replace(
                    gone, rank=old.rank or next(ranks), removed_at=old.removed_at or time.time()
                )
            )
        return ledgers

    def _label_index(self, known: _Known, folders: Mapping[Profile, str | None]) -> None:
        """Throws the index away if a name in it has passed to another profile."""
        index = self._core.index
        with index.writing() as tables:
            for profile in known.ranked:
                ledger, folder = known.ledgers.get(profile), folders.get(profile)
                was = tables.state(profile.name, "holder", _Holder) or _Holder(None, folder)
                # A store that was deleted gives the same profile a new id, and is filled again.
                is_same = ledger and was.ledger == ledger.id
                if not is_same and (was.ledger in known.stored_ids or was.folder != folder):
                    break
                tables.set_state(profile.name, "holder", (ledger.id if ledger else was[0], folder))
            else:
                tables.set_state("", "ranked profiles", [each.name for each in known.ranked])
                return
        index.close(delete=True)


def ranked_names(tables: Tables) -> list[str]:
    """This gives the names of `Identities.ranked` within a transaction on the index."""
    return tables.state("", "ranked profiles", list[str]) or []


def _write(
    connection: sqlite3.Connection, before: Sequence[Ledger], after: Sequence[Ledger]
) -> None:
    connection.executemany(
        "REPLACE INTO ledgers (id, profile_path, home, rank, folder, folder_times, removed_at) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(each.id, os.fsencode(each.path), *astuple(each)[2:]) for each in after],
    )
    former = {each.id: each.name for each in before}
    renamed = [each for each in after if former.get(each.id, each.name) != each.name]
    # Two profiles can swap names, so each first gets one that no profile can have.
    steps = [(f"/{each.id}", former[each.id]) for each in renamed]
    steps += [(each.name, f"/{each.id}") for each in renamed]
    for (table,) in connection.execute(TABLES_BY_PROFILE).fetchall():
        connection.executemany(
            f"UPDATE OR REPLACE {table} SET profile = ? WHERE profile = ?", steps
        )


def _marked_as_deleted(name: str, taken: set[str]) -> str:
    """No real profile can have such a name, so it has no files."""
    marks = (f"{name} (deleted {n})" if n > 1 else f"{name} (deleted)" for n in count(1))
    return next(each for each in marks if each not in taken)


def _stamps(profile: Profile) -> Stamps:
    return DatabaseSource(profile.state_db).stamps()


def _by_age(evidence: Evidence) -> tuple[bool, int]:
    return evidence.profile.name != DEFAULT_PROFILE, evidence.birth.at_ns if evidence.birth else 0


def _new_id() -> int:
    """It is random, so that a store that was deleted and made again has other ids."""
    return secrets.randbits(31) + 1

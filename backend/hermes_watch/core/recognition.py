"""Decides, by evidence, which of a store's ledgers belong to a home and to each of its profiles.

This only reads, and it reads a store of any format.
"""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hermes_watch.hermes.evidence import Evidence
from hermes_watch.hermes.home import DEFAULT_PROFILE, Home


@dataclass(frozen=True)
class Ledger:
    """This is a row of `ledgers`. Earlier releases stored only its id and its path."""

    id: int
    path: Path
    home: int | None = None
    rank: int | None = None
    """A profile that we met earlier has a lower rank."""
    folder: str | None = None
    folder_times: str | None = None
    removed_at: float | None = None

    @property
    def name(self) -> str:
        return self.path.name if self.path.parent.name == "profiles" else DEFAULT_PROFILE

    @property
    def root(self) -> Path:
        return self.path if self.name == DEFAULT_PROFILE else self.path.parent.parent


class Proof(NamedTuple):
    """This says what speaks for a stored home being the one before us, the strongest first."""

    same_folder: bool = False
    same_sessions: bool = False
    same_path: bool = False
    same_folder_times: bool = False


class Recognition:
    """`found` are the profiles of the home before us, with the default first."""

    def __init__(self, connection: sqlite3.Connection, found: Sequence[Evidence]) -> None:
        self._connection, self._found = connection, found
        rows = connection.execute("SELECT * FROM ledgers").fetchall()
        self.ledgers = [Ledger(row[0], Path(os.fsdecode(row[1])), *row[3:]) for row in rows]

    def home(self) -> tuple[Proof, list[Ledger]]:
        """Returns the ledgers of this home, with the default profile's first, or none."""
        homes: dict[object, list[Ledger]] = defaultdict(list)
        for each in sorted(self.ledgers, key=lambda each: each.name != DEFAULT_PROFILE):
            homes[each.home or each.root].append(each)
        for own in homes.values():
            # This settles nearly every start, and no database of Hermes is opened for it.
            if _is_same_folder(own[0], self._found[0]):
                return Proof(same_folder=True), own
        proven = [(proof, own) for own in homes.values() if any(proof := self._proof(own))]
        if not proven and len(homes) == 1:
            # A user who names the state folder of a home that is gone says that this is that home.
            proven = [(Proof(), own) for own in homes.values() if not os.path.isdir(own[0].root)]
        return max(proven, key=lambda pair: pair[0], default=(Proof(), []))

    def profiles(self, own: Sequence[Ledger]) -> dict[str, Ledger]:
        """Gives each of the home's ledgers to at most one profile, by the profile's name."""
        matched = {each.name: each for each in own if each.name == DEFAULT_PROFILE}
        # In a home that was copied or restored, every folder is a new one.
        keeps_folders = bool(own) and _is_same_folder(own[0], self._found[0])

        def is_used_folder(ledger: Ledger, evidence: Evidence) -> bool:
            """A folder that had no sessions may since have been filled from a backup."""
            return _is_same_folder(ledger, evidence) and self.has_rows(ledger)

        def is_in_place(ledger: Ledger, evidence: Evidence) -> bool:
            is_new_folder = keeps_folders and ledger.folder and evidence.folder
            return ledger.name == evidence.profile.name and not is_new_folder

        pairs = [(ledger, evidence) for ledger in own for evidence in self._found]
        pairs.sort(key=lambda pair: pair[0].name != pair[1].profile.name)
        for test in is_used_folder, self._has_sessions_of, _is_same_folder, is_in_place:
            for ledger, evidence in pairs:
                name = evidence.profile.name
                if (
                    name not in matched
                    and ledger not in matched.values()
                    and test(ledger, evidence)
                ):
                    matched[name] = ledger
        return matched

    def has_rows(self, ledger: Ledger, table: str = "ledger_notes") -> bool:
        sql = f"SELECT 1 FROM {table} WHERE ledger = ? LIMIT 1"
        return bool(self._connection.execute(sql, [ledger.id]).fetchall())

    def _proof(self, own: Sequence[Ledger]) -> Proof:
        same_path, root = False, self._found[0]
        with suppress(OSError):
            same_path = own[0].root.samefile(root.profile.path)
        # A copy is another home for as long as the original is still in its place.
        there = [] if same_path else list(map(Evidence, Home(own[0].root).profiles()))
        if there and (_is_same_folder(own[0], there[0]) or self._share_sessions(own, there)):
            return Proof()
        # Homes that were made from one template share times, but each has its own sessions.
        same_times = not root.folder_times.isdisjoint((own[0].folder_times or "").split())
        same_times = same_times and not any(each.sessions for each in self._found)
        return Proof(False, self._share_sessions(own, self._found), same_path, same_times)

    def _share_sessions(self, own: Sequence[Ledger], found: Sequence[Evidence]) -> bool:
        return any(self._has_sessions_of(ledger, each) for ledger in own for each in found)

    def _has_sessions_of(self, ledger: Ledger, evidence: Evidence) -> bool:
        """A ledger has a note on every session that it has seen, keyed by its id and start.

        That start came through SQLite's JSON, which drops the last digits.
        """
        sql = (
            "SELECT 1 FROM ledger_notes WHERE key BETWEEN ?1 AND ?1 || '~' AND +ledger = ?2 "
            "AND abs(CAST(substr(key, length(?1) + 1) AS REAL) - ?3) < 0.001 LIMIT 1"
        )
        return any(
            self._connection.execute(sql, (f"[{json.dumps(name)}, ", ledger.id, at)).fetchall()
            for name, at in evidence.sessions
        )


def _is_same_folder(ledger: Ledger, evidence: Evidence) -> bool:
    return ledger.folder is not None and ledger.folder == evidence.folder

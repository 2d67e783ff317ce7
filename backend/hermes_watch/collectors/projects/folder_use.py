"""How many sessions worked in each folder, kept up to date in proportion to a write."""

from collections.abc import Iterable
from typing import NamedTuple

from hermes_watch.analysis.costs.records import Place
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.table import SessionTable


class Use(NamedTuple):
    sessions: int
    last_active_at: float
    """0 where none of them has a time."""


def count_use(
    table: SessionTable, earlier: tuple[SessionTable, dict[Place, Use]] | None = None
) -> dict[Place, Use]:
    if earlier is None:
        return _added({}, table.rows.values())
    before, use = earlier[0], dict(earlier[1])
    changed = sorted(table.changed_since(before))
    for old in filter(None, map(before.rows.get, changed)):
        new = table.rows.get(old.id)
        sessions, latest = use[_place(old)]
        goes_on = new and _place(new) == _place(old) and (new.last_active_at or 0) >= latest
        if (old.last_active_at or 0) == latest and not goes_on:
            # Only the other rows can say which of them is now the latest.
            return count_use(table)
        use[_place(old)] = Use(sessions - 1, latest)
    return _added(use, filter(None, map(table.rows.get, changed)))


def _added(use: dict[Place, Use], rows: Iterable[SessionRow]) -> dict[Place, Use]:
    for row in rows:
        sessions, latest = use.get(place := _place(row), (0, 0))
        use[place] = Use(sessions + 1, max(latest, row.last_active_at or 0))
    return use


def _place(row: SessionRow) -> Place:
    return row.cwd, row.git_repo_root

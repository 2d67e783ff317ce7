"""Finds failed turns by the request that Hermes saves as it gives up.

`hermes -z` turns the log off, and above the level INFO the log has no turns.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.features.turns.tables import OPEN, TurnRow
from hermes_watch.hermes.files import modified_at
from hermes_watch.hermes.request_dumps import read_failure

Dumps = Callable[[], Mapping[str, Sequence[Path]]]


def may_have_failed(row: TurnRow, has_session_ended: bool) -> bool:
    is_unlogged = row.wall_s is None and row.state in (OPEN, "interrupted")
    return is_unlogged or (row.state == OPEN and has_session_ended)


def with_failures(rows: Sequence[TurnRow], session_id: str, dumps: Dumps) -> list[TurnRow]:
    """Takes a conversation's last turns. A dump that cannot be read leaves them as they are."""
    found, ends = list(rows), [*(row.at for row in rows[1:]), math.inf]
    with suppress(SourceError):
        dated = [(modified_at(path) or 0, path) for path in dumps().get(session_id, ())]
        for place, (row, until) in enumerate(zip(rows, ends, strict=True)):
            own = [path for at, path in dated if row.at <= at < until]
            if own and may_have_failed(row, True) and (reason := read_failure(own[-1])):
                found[place] = row._replace(state="failed", reason=reason)
    return found

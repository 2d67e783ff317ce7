"""Long lists kept in order, so that a write costs the placing of what it changed."""

from bisect import insort
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any, Generic, TypeVar

from hermes_watch.hermes.change_log import ChangeLog
from hermes_watch.recent import Recent

MOST_RANKINGS = 12

T = TypeVar("T")
Key = tuple[Any, ...]


@dataclass(frozen=True)
class Ranked(Generic[T]):
    ids: Sequence[str]
    """In ascending order of their items' keys."""
    item: Callable[[str], T]

    @classmethod
    def of(cls, items: Iterable[T], key: Callable[[T], Key]) -> "Ranked[T]":
        by_place = {str(place): item for place, item in enumerate(sorted(items, key=key))}
        return cls(list(by_place), by_place.__getitem__)


@dataclass(frozen=True)
class Rankings:
    """Those asked for lately, as of one snapshot."""

    changes: ChangeLog = field(default_factory=ChangeLog)
    revision: int = 0
    kept: Recent[Hashable, tuple[int, list[str]]] = field(
        default_factory=lambda: Recent(MOST_RANKINGS)
    )

    def rank(
        self,
        query: Hashable,
        every_id: Iterable[str],
        key_of: Callable[[str], Key | None],
        unsettled: Set[str] = frozenset(),
    ) -> list[str]:
        """`key_of` gives None for an id that the query leaves out, or that is gone."""
        revision, ids = self.kept.get(query) or (self.revision, None)
        changed = self.changes.since(min(revision, self.revision)).union(unsettled)
        if ids is None or len(changed) > max(len(ids) // 16, 16):
            ids = in_order(every_id, key_of)
        elif changed:
            ids = list(filterfalse(changed.__contains__, ids))
            for each in filter(key_of, changed):
                insort(ids, each, key=lambda each: key_of(each) or ())
        self.kept.keep(query, (self.revision, ids))
        return ids


def in_order(ids: Iterable[str], key_of: Callable[[str], Key | None]) -> list[str]:
    keyed = [(key, each) for each in ids if (key := key_of(each))]
    return [each for _, each in sorted(keyed)]

"""A large map of which each write makes a new snapshot, without copying it."""

from collections.abc import Collection, ItemsView, Iterator, KeysView, Mapping, ValuesView
from itertools import chain
from typing import TypeVar

# A copy of 20,000 entries takes 2 ms, and is made once this many differ.
_MOST_PATCHED = 256

V = TypeVar("V")


class Patched(Mapping[str, V]):
    def __init__(self, base: dict[str, V] | None = None, patch: dict[str, V] | None = None) -> None:
        self._base, self._patch = base or {}, patch or {}
        self._added = [key for key in self._patch if key not in self._base]

    def edited(self, fresh: dict[str, V], gone: Collection[str] = ()) -> "Patched[V]":
        patch = self._patch | fresh
        if not gone and len(patch) <= _MOST_PATCHED:
            return Patched(self._base, patch)
        whole = self._base | patch
        for key in gone:
            del whole[key]
        return Patched(whole)

    def __getitem__(self, key: str) -> V:
        return self._patch[key] if key in self._patch else self._base[key]

    def __contains__(self, key: object) -> bool:
        return key in self._base or key in self._patch

    def __len__(self) -> int:
        return len(self._base) + len(self._added)

    def __iter__(self) -> Iterator[str]:
        return chain(self._base, self._added)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Patched) and other._base is self._base:
            return all(self.get(key) == other.get(key) for key in self._patch | other._patch)
        return super().__eq__(other)

    # For a pass over all of it, a copy is quicker than a look-up of each.

    def keys(self) -> KeysView[str]:
        return self._whole().keys()

    def values(self) -> ValuesView[V]:
        return self._whole().values()

    def items(self) -> ItemsView[str, V]:
        return self._whole().items()

    def _whole(self) -> dict[str, V]:
        return self._base | self._patch if self._patch else self._base

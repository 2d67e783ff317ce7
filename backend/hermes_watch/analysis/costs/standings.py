"""Conversations in order of cost. A query places again only those whose entries have changed."""

import sys
from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from hermes_watch.analysis.costs.days import Packed, Sheet, Window, unpack, within
from hermes_watch.analysis.costs.records import Entry

UNKNOWN_KEY = "unknown"
# Whole numbers can be taken out of a sum again without a trace.
_UNITS_PER_USD = 10**10

Rank = tuple[float, int, str]
Sheets = Mapping[Sheet, tuple[str, Window]]
"""Each with its profile, and the part of its day that is wanted."""
Choose = Callable[[str, Iterable[Entry]], Iterable[Entry]]
"""From a profile's entries, those that the query is about."""


class _Piece(NamedTuple):
    place: tuple[str, Window]
    chain_id: str
    packed: Packed


class Standing(msgspec.Struct, gc=False):
    key: str
    cost_units: int = 0
    total_tokens: int = 0
    pieces: tuple[_Piece, ...] = ()
    summed: Any = None
    """For the caller, to keep what it made of the entries for as long as they stand."""

    def rank(self) -> Rank:
        return -self.cost_units / _UNITS_PER_USD, -self.total_tokens, self.key

    def entries(self) -> Iterator[tuple[str, Iterable[Entry]]]:
        """By profile, before the query has chosen among them."""
        for (profile, window), _, packed in sorted(self.pieces):
            yield profile, within(unpack(packed), window)


class Standings:
    """Of one query. One thread at a time may use it."""

    def __init__(self) -> None:
        self.by_key: dict[str, Standing] = {}
        self.ranked: list[str] = []
        self._sheets: Sheets = {}

    def update(self, sheets: Sheets, choose: Choose) -> None:
        before, after = _pieces(self._sheets, sheets), _pieces(sheets, self._sheets)
        changed: dict[str, Standing] = {}
        for sign, pieces in (-1, before - after), (1, after - before):
            for piece in pieces:
                profile, window = piece.place
                for key, entries in _by_key(choose(profile, within(unpack(piece.packed), window))):
                    old = changed.get(key) or self.by_key.get(key) or Standing(key)
                    changed[key] = _with(old, piece, entries, sign)
        self._place(changed)
        self._sheets = sheets

    def _place(self, changed: dict[str, Standing]) -> None:
        def rank(key: str) -> Rank:
            return self.by_key[key].rank()

        is_few = len(changed) * 16 < len(self.ranked)
        for key, standing in changed.items():
            if is_few and key in self.by_key:
                del self.ranked[bisect_left(self.ranked, rank(key), key=rank)]
            self.by_key.pop(key, None)
            if standing.pieces:
                self.by_key[key] = standing
                if is_few:
                    insort(self.ranked, key, key=rank)
        if changed and not is_few:
            self.ranked = sorted(self.by_key, key=rank)


def key_of(entry: Entry) -> str:
    # Each unpacking makes a new copy of an id that the sessions hold already.
    return sys.intern(entry.owner.conversation_id or UNKNOWN_KEY)


def _pieces(sheets: Sheets, others: Sheets) -> set[_Piece]:
    """Those on the sheets that `others` lacks."""
    return {
        _Piece(place, *chain)
        for sheet, place in sheets.items()
        if sheet not in others
        for chain in sheet.by_chain.items()
    }


def _by_key(entries: Iterable[Entry]) -> Iterable[tuple[str, list[Entry]]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(key_of(entry), []).append(entry)
    return groups.items()


def _with(old: Standing, piece: _Piece, entries: list[Entry], sign: int) -> Standing:
    cost_units = round(sum(entry.counters.cost_usd for entry in entries) * _UNITS_PER_USD)
    tokens = sum(entry.counters.total_tokens for entry in entries)
    pieces = (*old.pieces, piece) if sign > 0 else tuple(p for p in old.pieces if p != piece)
    return Standing(
        old.key, old.cost_units + sign * cost_units, old.total_tokens + sign * tokens, pieces
    )

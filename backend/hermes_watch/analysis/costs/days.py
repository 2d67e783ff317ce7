"""Entries by UTC day. A day remembers its sums, so a query adds up only what has changed."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeVar

import msgspec

from hermes_watch.analysis.costs.records import Basis, Entry, Owner
from hermes_watch.analysis.tally import add_up
from hermes_watch.hermes.clock import SLOT_S
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.units import DAY_S

_REMEMBERED_QUERIES = 24
_MOST_CHAINS_IN_USE = 16

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

Packed = bytes
"""A chain's entries of one day, in a twentieth of the memory that they take as objects."""
Window = tuple[float, float]
"""From and before these times, within one day."""
_Labels = tuple[Basis, str | None, str | None, str, Owner]
_Figures = tuple[float | None, Counters, int, tuple[float, ...]]
_PACKED = msgspec.msgpack.Decoder(tuple[list[_Labels], list[_Figures]])


def pack_by_day(entries: Iterable[Entry]) -> dict[int | None, Packed]:
    days: dict[int | None, tuple[dict[_Labels, int], list[_Figures]]] = defaultdict(
        lambda: ({}, [])
    )
    for entry in entries:
        labels, figures = days[None if entry.at is None else int(entry.at // DAY_S)]
        own = entry.basis, entry.model, entry.provider, entry.task, entry.owner
        index = labels.setdefault(own, len(labels))
        figures.append((entry.at, entry.counters, index, entry.latencies_s))
    return {
        number: zlib.compress(msgspec.msgpack.encode((list(labels), figures)), 1)
        for number, (labels, figures) in days.items()
    }


def unpack(packed: Packed) -> list[Entry]:
    labels, figures = _PACKED.decode(zlib.decompress(packed))
    return [Entry(at, counters, *labels[index], times) for at, counters, index, times in figures]


@dataclass(frozen=True, eq=False, slots=True)
class Sheet:
    by_chain: Mapping[str, Packed] = field(default_factory=dict)
    remembered: dict[Hashable, Any] = field(default_factory=dict)

    def entries(self) -> Iterator[Entry]:
        return chain.from_iterable(map(unpack, self.by_chain.values()))


@dataclass(frozen=True, eq=False, slots=True)
class Day:
    """The chains that changed last are apart, so that their next call leaves the others' sums."""

    settled: Sheet = field(default_factory=Sheet)
    in_use: Sheet = field(default_factory=Sheet)

    @property
    def sheets(self) -> list[Sheet]:
        return [sheet for sheet in (self.settled, self.in_use) if sheet.by_chain]

    def entries(self) -> Iterator[Entry]:
        return chain(self.settled.entries(), self.in_use.entries())

    def edited(self, changes: Mapping[str, Packed | None]) -> "Day":
        """None takes a chain out."""
        settled = self.settled
        if any(chain_id in settled.by_chain for chain_id in changes):
            settled = Sheet({c: p for c, p in settled.by_chain.items() if c not in changes})
        in_use = {c: packed for c, packed in {**self.in_use.by_chain, **changes}.items() if packed}
        if len(in_use) > _MOST_CHAINS_IN_USE:
            return Day(Sheet({**settled.by_chain, **in_use}))
        return Day(settled, Sheet(in_use))


Days = dict[int | None, Day]
"""By days since 1970, with None for usage that has no time."""


def sheets_in(
    days: Days, since: float | None, until: float | None
) -> Iterator[tuple[Sheet, Window]]:
    earliest, latest = -math.inf if since is None else since, math.inf if until is None else until
    for number, day in days.items():
        if number is not None:
            start, end = max(earliest, number * DAY_S), min(latest, (number + 1) * DAY_S)
        elif since is None and until is None:
            start, end = 0, DAY_S
        else:
            continue
        if start < end:
            for sheet in day.sheets:
                yield sheet, (start, end)


def within(entries: Iterable[Entry], window: Window) -> Iterable[Entry]:
    start, end = window
    if end - start == DAY_S:
        return entries
    return (entry for entry in entries if start <= (entry.at or 0) < end)


def summarise(
    days: Days,
    since: float | None,
    until: float | None,
    query: Hashable,
    summary: Callable[[Iterable[Entry]], T],
) -> Iterator[T]:
    """Summaries that between them cover the period's entries. `query` must identify `summary`."""
    for sheet, window in sheets_in(days, since, until):
        if (known := sheet.remembered.get(key := (query, window))) is None:
            known = summary(within(sheet.entries(), window))
            # A bound such as "an hour ago" is never asked for again, and a midnight is.
            if not any(bound % SLOT_S for bound in window):
                if len(sheet.remembered) >= _REMEMBERED_QUERIES:
                    sheet.remembered.clear()
                sheet.remembered[key] = known
        yield known


def sum_by(entries: Iterable[Entry], key: Callable[[Entry], K]) -> dict[K, Counters]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry.counters)
    return {name: add_up(group) for name, group in groups.items()}


def quantile(values: Counter[float], share: float) -> float:
    """By nearest rank."""
    rank = share * values.total()
    for value in sorted(values):
        if (rank := rank - values[value]) < 1e-9:
            break
    return value

"""Entries by UTC day. A day remembers its sums, so a query adds up only the days that changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeVar

from hermes_watch.analysis.costs.records import Entry
from hermes_watch.analysis.tally import add_up
from hermes_watch.hermes.usage import Counters

DAY_S = 86_400
_REMEMBERED_QUERIES = 16

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Day:
    by_chain: Mapping[str, list[Entry]]
    remembered: dict[Hashable, Any] = field(default_factory=dict)

    def entries(self) -> Iterator[Entry]:
        return chain.from_iterable(self.by_chain.values())


Days = dict[int | None, Day]
"""By days since 1970, with None for usage that has no time."""


def by_day(entries: Iterable[Entry]) -> dict[int | None, list[Entry]]:
    days = defaultdict(list)
    for entry in entries:
        days[None if entry.at is None else int(entry.at // DAY_S)].append(entry)
    return days


def summarise(
    days: Days,
    since: float | None,
    until: float | None,
    query: Hashable,
    summary: Callable[[Iterable[Entry]], T],
) -> Iterator[T]:
    """Each day's summary of its entries in the period. `query` must identify `summary`."""
    start, end = -float("inf") if since is None else since, float("inf") if until is None else until
    for number, day in days.items():
        if number is None:
            whole = since is None and until is None
        else:
            whole = start <= number * DAY_S and (number + 1) * DAY_S <= end
        if whole:
            if (known := day.remembered.get(query)) is None:
                if len(day.remembered) >= _REMEMBERED_QUERIES:
                    day.remembered.clear()
                known = day.remembered[query] = summary(day.entries())
            yield known
        elif number is not None and start < (number + 1) * DAY_S and number * DAY_S < end:
            yield summary(e for e in day.entries() if start <= (e.at or 0) < end)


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

"""Dividing whole numbers so that the shares add up."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from hermes_watch.hermes.sessions.usage import Counters


def apportion(total: int, weights: Sequence[int]) -> list[int]:
    """Where `total` is at most the sum of the weights, no share exceeds its weight."""
    whole = sum(weights)
    if not whole or not total:
        return [total, *[0] * (len(weights) - 1)]
    due = ((2 * total * reached + whole) // (2 * whole) for reached in accumulate(weights))
    return [now - before for before, now in pairwise([0, *due])]


def divide(counters: Counters, weights: Sequence[int]) -> Iterator[Counters]:
    *counts, cost_usd = counters
    whole = sum(weights)
    columns = [apportion(int(count), weights) for count in counts]
    costs = [cost_usd * (weight / whole) for weight in weights]
    return map(Counters._make, zip(*columns, costs, strict=True))


def fit(total: int, claimed: Sequence[int], room: Sequence[int]) -> list[int]:
    """Divides `total` by the claims, as far as it goes. The last share takes any rest first."""
    shares = list(map(min, claimed, room))
    if sum(shares) >= total:
        return shares if sum(shares) == total else apportion(total, shares)
    shares[-1] = min(shares[-1] + total - sum(shares), room[-1])
    spare = [most - share for most, share in zip(room, shares, strict=True)]
    return list(map(sum, zip(shares, apportion(total - sum(shares), spare), strict=True)))

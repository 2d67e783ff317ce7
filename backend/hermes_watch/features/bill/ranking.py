"""Ranks proposals, and counts each only for what the larger ones have left."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hermes_watch.features.bill.proposal import Advice, Lever, Proposal
from hermes_watch.features.costs import RatedUsage

# A trifle saves less than a dollar a month or a two-hundredth of the bill, and likewise for tokens.
_LEAST_USD, _LEAST_TOKENS, _LEAST_SHARE = 1, 1_000_000, 0.005


class Worth(NamedTuple):
    """The figures are for a month."""

    usd: float | None
    """This is None where none of the usage has a cost."""
    included_tokens: int
    unpriced_tokens: int

    @property
    def order(self) -> tuple[float, int]:
        return -(self.usd or 0), -self.included_tokens - self.unpriced_tokens


class Ranked(NamedTuple):
    advice: Advice
    net: Worth
    alone: Worth


def rank(
    proposals: Sequence[Proposal], usage: Sequence[RatedUsage], months: float
) -> Iterator[Ranked]:
    """Savings on one lever add up. Those on different levers multiply, as the levers do."""
    wholes: dict[object, float] = defaultdict(float)
    for each in usage:
        wholes[_key(each)] += each.usage.cost_usd if each.has_cost else each.usage.total_tokens
    least_usd = max(_LEAST_USD, _LEAST_SHARE * sum(e.usage.cost_usd for e in usage) / months)
    least_tokens = max(
        _LEAST_TOKENS, _LEAST_SHARE * sum(e.usage.total_tokens for e in usage) / months
    )
    # For each sum, these hold the share that each lever has saved, and the parts that are gone.
    saved: dict[object, dict[Lever, float]] = {}
    removed: set[tuple[object, str]] = set()

    def apply(proposal: Proposal) -> tuple[Worth, dict[object, dict[Lever, float]]]:
        amounts: dict[str, float] = defaultdict(float)
        after: dict[object, dict[Lever, float]] = {}
        for claim in proposal.claims:
            key, has_cost = _key(claim.usage), claim.usage.has_cost
            if (key, claim.part) in removed or not (whole := wholes[key]):
                continue
            shares = after.setdefault(key, dict(saved.get(key, {})))
            own = shares.pop(proposal.lever, 0)
            share = min((claim.usd if has_cost else claim.tokens) / whole, 1 - own)
            # Where it adds to a cost, all of that counts.
            left = math.prod(1 - other for other in shares.values()) if share > 0 else 1
            amounts["usd" if has_cost else claim.usage.pricing] += share * whole * left / months
            shares[proposal.lever] = own + max(share, 0)
        usd = round(amounts["usd"], 6) if "usd" in amounts else None
        return Worth(usd, round(amounts["included"]), round(amounts["unpriced"])), after

    for alone, proposal in sorted(((apply(p)[0], p) for p in proposals), key=lambda p: p[0].order):
        net, after = apply(proposal)
        tokens = net.included_tokens + net.unpriced_tokens
        if (net.usd or 0) >= least_usd or (tokens >= least_tokens and (net.usd or 0) >= 0):
            saved.update(after)
            removed.update((_key(c.usage), c.part) for c in proposal.claims if c.part)
            yield Ranked(proposal.advice, net, alone)


def _key(usage: RatedUsage) -> object:
    return usage.owner, usage.route, usage.task, usage.has_cost

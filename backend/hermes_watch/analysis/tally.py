"""Adding up usage while keeping what is priced apart from what is not."""

from collections import defaultdict
from collections.abc import Iterable, Set
from typing import Any

from hermes_watch.hermes.usage import Counters, Pricing
from hermes_watch.model import Model


class Usage(Model):
    """A figure is null where it is unknown."""

    api_calls: int | None = None
    input_tokens: int | None = None
    """Excludes the cache."""
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    """A part of `output_tokens`."""
    total_tokens: int | None = None
    """Input, output, cache read and cache write."""
    cost_usd: float | None = None
    """Hermes's figure for the priced part, usually an estimate. Null if nothing has a price."""
    unpriced_tokens: int | None = None
    """Tokens for which Hermes recorded no cost."""
    partly_priced_tokens: int | None = None
    """Tokens in sums that hold a cost and also, in a share that is unknown, unpriced calls."""
    included_tokens: int | None = None
    """Tokens covered by a subscription."""


def tally(entries: Iterable[tuple[Counters, Pricing]], missing: Set[str]) -> dict[str, Any]:
    """The fields of a Usage. `missing` names the counters that the database does not have."""
    grouped: dict[Pricing, list[Counters]] = defaultdict(list)
    for counters, pricing in entries:
        grouped[pricing].append(counters)
    sums: dict[Pricing, Counters] = defaultdict(Counters)
    sums.update({pricing: _add(group) for pricing, group in grouped.items()})
    total = _add(list(sums.values()))
    unpriced = sums["unpriced"]
    cost_unknown = any(unpriced) and total == unpriced
    return dict(
        **total._asdict()
        | {"cost_usd": None if cost_unknown else round(total.cost_usd, 10)}
        | dict.fromkeys(missing),
        total_tokens=total.total_tokens,
        unpriced_tokens=unpriced.total_tokens,
        partly_priced_tokens=sums["partly_priced"].total_tokens,
        included_tokens=sums["included"].total_tokens,
    )


def _add(counters: list[Counters]) -> Counters:
    return Counters(*map(sum, zip(*counters, strict=True)))

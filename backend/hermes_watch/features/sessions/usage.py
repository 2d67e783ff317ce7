"""Adding up usage while keeping what is priced apart from what is not."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from typing import Any

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.usage import Counters, Pricing

_NOTHING = Counters()


class Usage(Model):
    """A figure is null where it is unknown."""

    api_calls: int | None = Field(None, description="Calls to a model.")
    input_tokens: int | None = Field(None, description="Excludes the cache.")
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = Field(None, description="A part of `output_tokens`.")
    total_tokens: int | None = Field(None, description="Input, output, cache read and cache write.")
    cost_usd: float | None = Field(
        None, description="Of the priced part. Null if nothing has a price."
    )
    billed_usd: float | None = Field(
        None, description="The part of `cost_usd` that a provider reported as billed."
    )
    estimated_usd: float | None = Field(
        None, description="The rest of `cost_usd`, worked out from list prices."
    )
    unpriced_tokens: int | None = Field(None, description="Tokens that have no price.")
    partly_priced_tokens: int | None = Field(
        None,
        description="Tokens in sums that hold a cost and also, in a share that is unknown, "
        "unpriced calls.",
    )
    included_tokens: int | None = Field(None, description="Tokens covered by a subscription.")


def tally(entries: Iterable[tuple[Counters, Pricing]], missing: Set[str]) -> dict[str, Any]:
    """Returns the fields of a Usage. `missing` names the counters that the database lacks."""
    grouped: dict[Pricing, list[Counters]] = defaultdict(list)
    for counters, pricing in entries:
        grouped[pricing].append(counters)
    sums = {pricing: add_up(group) for pricing, group in grouped.items()}
    total = add_up(list(sums.values()))
    unpriced = sums.get("unpriced", _NOTHING)
    cost_unknown = "cost_usd" in missing or (any(unpriced) and total == unpriced)
    billed_usd = sums.get("billed", _NOTHING).cost_usd
    costs = {
        "cost_usd": total.cost_usd,
        "billed_usd": billed_usd,
        "estimated_usd": total.cost_usd - billed_usd,
    }
    return dict(
        **total._asdict()
        | {name: None if cost_unknown else round(usd, 10) for name, usd in costs.items()}
        | dict.fromkeys(missing),
        total_tokens=total.total_tokens,
        unpriced_tokens=unpriced.total_tokens,
        partly_priced_tokens=sums.get("partly_priced", _NOTHING).total_tokens,
        included_tokens=sums.get("included", _NOTHING).total_tokens,
    )


def add_up(counters: list[Counters]) -> Counters:
    if len(counters) == 1:
        return counters[0]
    return Counters(*map(sum, zip(*counters, strict=True)))


def own_usage(rows: Sequence[SessionRow], missing: Set[str]) -> dict[str, Any]:
    """Returns the Usage fields of a conversation's sessions, without their auxiliary calls."""
    parts = [part for row in rows for part in row.own_usage]
    if rows[0].usage_is_unknown and not any(any(part.counters) for part in parts):
        return {}
    return tally(((part.counters, part.pricing) for part in parts), missing)

"""A period's cost against the one before, with the events that may explain each cause."""

import math
import time
from collections.abc import Mapping

from pydantic import Field

from hermes_watch.core.core import Core
from hermes_watch.core.model import Time, time_of
from hermes_watch.core.paging import Page, Paging
from hermes_watch.core.periods import Period
from hermes_watch.features.bill.related_events import EVENT_KINDS, RelatedEvents
from hermes_watch.features.costs import (
    ChangePart,
    Comparison,
    CostChange,
    Dimension,
    Scanned,
    querying_costs,
    scanned,
)
from hermes_watch.features.events import Event, events_between
from hermes_watch.units import DAY_S

DEFAULT_DAYS = 7
# Every time that is shown must be one that Python's dates can hold.
_EARLIEST_S, _LATEST_S = 0, 10**11


class ExplainedChange(CostChange):
    events: list[Event] = Field(
        description="Changed settings, upgrades and actions that bear on the cause, and at whose "
        "time the usage turns."
    )


class CostChangePage(Scanned, Page[ExplainedChange]):
    """The items of all pages add up to `after_usd` less `before_usd`."""

    before_since: Time = Field(description="The period before ends at `since`.")
    since: Time
    until: Time
    before_usd: float | None
    after_usd: float | None
    other_pages_usd: float = Field(description="The sum of the items that are not in `items`.")
    first_use_at: Time | None = Field(
        description="Set where the records begin after `before_since`, so that the period before "
        "is not whole."
    )
    leaves_out_unpriced: bool = Field(description="Whether some usage has no price.")


def explain_change(
    core: Core, profile: str | None, period: Period, paging: Paging, where: Mapping[Dimension, str]
) -> CostChangePage:
    earlier, since, until = _bounds(*period.bounds(core, profile))
    events = events_between(core, None, earlier, until, EVENT_KINDS)
    with querying_costs(core, profile, period, where, ("project", "cron_job")) as query:
        totals = query.totals
        comparison = Comparison(query, totals.during(earlier, since), totals.during(since, until))
        before, after = comparison.before.total(), comparison.after.total()
        parts = comparison.parts if totals.is_known else []
        shown = paging.cut(parts, lambda part: (-abs(part.usd), *part.workload, part.largest.cause))
        related = RelatedEvents(comparison, events.items)

        def explained(part: ChangePart) -> ExplainedChange:
            change = ExplainedChange(**comparison.fields(part), events=[])
            return change.model_copy(update={"events": related.of(part, change)})

        described = shown.map(explained)
        first_use = totals.first_use() if totals.is_known else None
    return CostChangePage(
        **vars(described),
        **scanned(totals),
        problems=list(dict.fromkeys(query.problems + events.problems)),
        before_since=time_of(earlier),
        since=time_of(since),
        until=time_of(until),
        before_usd=before.cost_usd,
        after_usd=after.cost_usd,
        other_pages_usd=round(sum(p.usd for p in parts) - sum(p.usd for p in shown.items), 10),
        first_use_at=time_of(first_use) if first_use and first_use > earlier else None,
        leaves_out_unpriced=any(
            u.unpriced_tokens or u.partly_priced_tokens for u in (before, after)
        ),
    )


def _bounds(since: float | None, until: float | None) -> tuple[float, float, float]:
    # A whole minute keeps the answer the same from one request to the next.
    until = math.ceil(time.time() / 60 + 0.1) * 60 if until is None else until
    since = until - DEFAULT_DAYS * DAY_S if since is None else since
    since, until = (min(max(at, _EARLIEST_S), _LATEST_S) for at in (since, max(since, until)))
    return max(2 * since - until, _EARLIEST_S), since, until

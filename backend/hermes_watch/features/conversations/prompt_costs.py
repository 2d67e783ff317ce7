"""What each part of the fixed prompt costs, and each tool result, with caching counted."""

import time
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.features.conversations.base import Conversation
from hermes_watch.features.conversations.context import HEAVIEST, MessageWeight, weigh
from hermes_watch.features.conversations.fixed_prompt import FixedKind, FixedPart
from hermes_watch.features.costs import (
    MONTH_DAYS,
    ConversationCosts,
    CostTotals,
    RatedUsage,
    rated_usage,
    typical_month,
)
from hermes_watch.hermes.sessions.usage import MAIN_TASK


class PromptPart(Model):
    name: str = Field(description="A file, a tool, `base`, `skill index` or `remainder`.")
    kind: FixedKind = Field(
        description="The `remainder` is what the first call had beyond the other parts. It holds "
        "the tool schemas, where their sizes are unknown."
    )
    toolset: str | None
    mcp_server: str | None
    tokens: int
    text: str | None = Field(description="Null for a tool and for the remainder.")
    cost_usd: float | None = Field(description="What this conversation has paid to carry it.")
    monthly_usd: float | None = Field(
        description="For 30 days of calls from the same source, job and folder, at their recent "
        "pace."
    )
    monthly_tokens: int | None


class CarriedResult(MessageWeight):
    calls: int = Field(description="The later calls that carried it.")
    cost_usd: float | None


class FixedPromptCosts:
    def __init__(self, conversation: Conversation, totals: CostTotals | None) -> None:
        self._own: list[RatedUsage] = []
        self._alike: list[RatedUsage] = []
        self._months: float | None = None
        if totals and totals.is_known and conversation.profile:
            ids = conversation.facts().session_ids
            self._own = rated_usage(
                totals, ConversationCosts(totals.tables, conversation.profile, ids)
            )
            if main := max(self._own, key=lambda each: each.usage.api_calls, default=None):
                month, days = typical_month(replace(totals, owner=main.owner), time.time())
                self._alike, self._months = month.rated(), days / MONTH_DAYS

    def priced(self, part: FixedPart) -> PromptPart:
        months, usd = self._months, _carrying_usd(self._alike, part)
        calls = sum(each.usage.api_calls for each in self._alike if each.carries_fixed_prompt)
        return PromptPart(
            **part._asdict(),
            cost_usd=_carrying_usd(self._own, part),
            monthly_usd=None if usd is None or not months else round(usd / months, 10),
            monthly_tokens=round(calls * part.tokens / months) if months else None,
        )

    def tool_results(self, conversation: Conversation) -> tuple[list[CarriedResult], float | None]:
        """Returns the costliest results, and the cost of all. Each reply is taken as one call."""
        outline = conversation.outline()
        history, cuts = outline.history, [cut.position for cut in outline.cuts]
        replies = [place for place, entry in enumerate(history) if entry.role == "assistant"]
        rates = self._rates(conversation, len(replies))
        carried = list(accumulate((old for _, old in rates or ()), initial=0.0))
        found = []
        for place, entry in enumerate(history):
            if entry.role == "tool" and entry.state != "rewound":
                # It is carried until the next compaction, unless the model still sees it.
                later = cuts[bisect_right(cuts, place) :] if entry.state == "compacted" else []
                first = bisect_right(replies, place)
                stop = bisect_right(replies, later[0] - 1) if later else len(replies)
                if stop > first:
                    rate = rates[first][0] + carried[stop] - carried[first + 1] if rates else 0
                    found.append((entry.tokens * rate, stop - first, entry))
        found.sort(key=lambda each: (-each[0], -each[1] * each[2].tokens))
        figures = {entry.id: (usd, calls) for usd, calls, entry in found[:HEAVIEST]}
        return [
            CarriedResult(
                **dict(weight),
                calls=figures[weight.id][1],
                cost_usd=round(figures[weight.id][0], 10) if rates else None,
            )
            for weight in weigh(conversation, [entry for *_, entry in found[:HEAVIEST]])
        ], round(sum(usd for usd, *_ in found), 10) if rates else None

    def _rates(self, conversation: Conversation, count: int) -> list[tuple[float, float]] | None:
        """Returns what each of the last `count` calls paid for a new token and for an old one."""
        paid = (each for each in self._own if each.has_cost and each.task == MAIN_TASK)
        if not (main := max(paid, key=lambda each: each.usage.cost_usd, default=None)):
            return None
        logged = [(c.new_usd or 0, c.carried_usd or 0) for c in conversation.rated_calls()]
        # A call that the log has lost is taken to have read the cache, if any call did.
        old = main.rates.cache_read if main.usage.cache_read_tokens else main.uncached_rate
        return ([(main.uncached_rate, old)] * count + logged)[len(logged) :]


def _carrying_usd(rated: Sequence[RatedUsage], part: FixedPart) -> float | None:
    paid = [each for each in rated if each.carries_fixed_prompt and each.has_cost]
    usd = sum(each.carrying_usd(part.start, part.tokens) for each in paid)
    return round(usd, 10) if paid else None

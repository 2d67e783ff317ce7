"""What compacting a conversation now would do. It is only ever worked out, never done."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fastapi import HTTPException
from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.features.conversations.base import Conversation
from hermes_watch.features.conversations.compaction_plan import (
    fixed_plan,
    summary_allowance,
    tokens_of,
    trimmed,
)
from hermes_watch.features.conversations.context import MessageWeight, weigh
from hermes_watch.hermes.transcript import Entry

FIXED_BUDGET_TOKENS = 200_000

PolicyName = Literal["hermes", "fixed"]


@dataclass(frozen=True)
class FixedPolicy:
    compact_above: float
    keep_last: int
    trim_to: float


class Stretch(Model):
    messages: int
    tokens: int
    first: MessageWeight | None
    last: MessageWeight | None


class Preview(Model):
    """Tokens of messages are estimates."""

    policy: PolicyName
    budget_tokens: int
    threshold_tokens: int
    context_tokens: int | None
    due: bool | None = Field(
        description="Whether the prompt has reached the threshold. The rest holds either way."
    )
    kept_head: Stretch = Field(description="The oldest messages, which would stay.")
    summarised: Stretch = Field(description="Those that a summary would replace.")
    kept_tail: Stretch = Field(description="The newest messages, which would stay.")
    summary_tokens: int = Field(description="The room that a summary would be given.")
    freed_tokens: int
    tokens_after: int | None
    trimmed: Stretch | None = Field(
        description="Under the fixed policy, what would be dropped instead if summarising failed."
    )


def preview(conversation: Conversation, budget: int | None, fixed: FixedPolicy | None) -> Preview:
    window, size = conversation.window(), conversation.prompt_size()
    context, dropped = conversation.outline().context, None
    if fixed:
        budget = budget or min(
            window.tokens if window else FIXED_BUDGET_TOKENS, FIXED_BUDGET_TOKENS
        )
        threshold, plan = int(budget * fixed.compact_above), fixed_plan(context, fixed.keep_last)
        dropped = trimmed(context, (size.tokens if size else 0) - int(budget * fixed.trim_to))
    elif conversation.kept:
        raise HTTPException(422, "policy: Hermes has removed this conversation. Use `fixed`.")
    elif conversation.origin != "hermes":
        raise HTTPException(422, "policy: Hermes does not compact an ink transcript. Use `fixed`.")
    elif not (budget := budget or (window.tokens if window else None)):
        raise HTTPException(422, "budget_tokens: the model's window is unknown, so give one.")
    elif (own := conversation.threshold(budget)) and (
        own_plan := conversation.own_plan(own, budget)
    ):
        threshold, plan = own, own_plan
    else:
        raise HTTPException(422, "policy: Hermes's compressor is switched off here. Use `fixed`.")

    def stretch(entries: Sequence[Entry]) -> Stretch:
        ends = [*weigh(conversation, [*entries[:1], *entries[-1:]]), None, None]
        return Stretch(
            messages=len(entries), tokens=tokens_of(entries), first=ends[0], last=ends[1]
        )

    summary_tokens = summary_allowance(plan.summarised, budget)
    freed = tokens_of(plan.summarised) - summary_tokens
    return Preview(
        policy="fixed" if fixed else "hermes",
        budget_tokens=budget,
        threshold_tokens=threshold,
        context_tokens=size and size.tokens,
        # Hermes compacts at its threshold, and the fixed policy only above it.
        due=size and size.tokens >= threshold + bool(fixed),
        kept_head=stretch(plan.head),
        summarised=stretch(plan.summarised),
        kept_tail=stretch(plan.tail),
        summary_tokens=summary_tokens,
        freed_tokens=freed,
        tokens_after=size and max(size.tokens - freed, 0),
        trimmed=None if dropped is None else stretch(dropped),
    )

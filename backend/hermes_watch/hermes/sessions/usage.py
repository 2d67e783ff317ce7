"""Hermes's running sums of tokens and cost, split so that no call counts twice."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from hermes_watch.hermes.database import ColumnType
from hermes_watch.hermes.values import as_epoch

MAIN_TASK = "main"
REVIEW_TASK = "background_review"
# These are paid for by the month. Hermes says so only of the first, and not in its auxiliary rows.
SUBSCRIPTION_PROVIDERS = (
    "openai-codex", "xai-oauth", "minimax-oauth", "qwen-oauth", "copilot", "copilot-acp",
    "alibaba-coding-plan", "opencode-go", "ollama-cloud", "google-gemini-cli",
)  # fmt: skip
COUNTER_COLUMNS = {
    "api_calls": "api_call_count",
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_tokens": "cache_read_tokens",
    "cache_write_tokens": "cache_write_tokens",
    "reasoning_tokens": "reasoning_tokens",
    "cost_usd": "estimated_cost_usd",
}
# Both `sessions` and `session_model_usage` have these.
BILLING_COLUMNS: dict[str, ColumnType] = {
    **dict.fromkeys(COUNTER_COLUMNS.values(), "integer"),
    "estimated_cost_usd": "real",
    "actual_cost_usd": "real",
    "cost_status": "text",
    "model": "text",
    "billing_provider": "text",
}
USAGE_COLUMNS: dict[str, ColumnType] = {
    "session_id": "text",
    "task": "text",
    "first_seen": "real",
    "last_seen": "real",
    **BILLING_COLUMNS,
}
# Sums of floats differ in their last digits between the two tables.
_ROUNDING_USD = 1e-9

Pricing = Literal["billed", "priced", "partly_priced", "included", "unpriced"]
Row = Mapping[str, Any]


class Counters(NamedTuple):
    api_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    cost_usd: float = 0.0

    @property
    def total_tokens(self) -> int:
        """Input excludes the cache, and output includes reasoning."""
        return self.prompt_tokens + self.output_tokens

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    def plus(self, other: "Counters") -> "Counters":
        return Counters._make(map(operator.add, self, other))

    def minus(self, other: "Counters") -> "Counters":
        return Counters._make(map(operator.sub, self, other))


@dataclass(frozen=True, slots=True)
class UsagePart:
    """A part is what one session used of one model for one task."""

    model: str | None
    provider: str | None
    task: str
    counters: Counters
    pricing: Pricing
    first_seen: float | None
    last_seen: float | None
    row_of: str | None
    """This is the session that its usage row names, or None if it has no usage row."""


def split_usage(session: Row, usage_rows: Iterable[Row]) -> Iterator[UsagePart]:
    """Yields parts that add up to the session's counters plus its auxiliary calls.

    Usage rows with no task repeat the session's counters, so they only say which model used
    them. Whatever they do not cover goes to the session's own model.
    """
    billed = bool(session.get("actual_cost_usd"))
    left = _counters(session, billed)
    for row in usage_rows:
        if row["task"]:
            row_billed = bool(row["actual_cost_usd"])
            yield _part(row, _counters(row, row_billed), row_billed)
            continue
        claimed = _counters(row, billed and bool(row["actual_cost_usd"]))
        share = Counters._make(map(min, claimed, left))
        left = left.minus(share)
        yield _part(row, share, billed)
    if left.cost_usd < _ROUNDING_USD:
        left = left._replace(cost_usd=0.0)
    if any(left):
        yield _part(session, left, billed)


def _counters(row: Row, billed: bool) -> Counters:
    counters = Counters._make(max(row.get(column) or 0, 0) for column in COUNTER_COLUMNS.values())
    return counters._replace(cost_usd=row["actual_cost_usd"]) if billed else counters


def _part(row: Row, counters: Counters, billed: bool) -> UsagePart:
    return UsagePart(
        model=row["model"] or None,
        provider=row["billing_provider"] or None,
        task=row.get("task") or MAIN_TASK,
        counters=counters,
        pricing="billed" if billed and counters.cost_usd else _pricing(counters.cost_usd, row),
        first_seen=as_epoch(row.get("first_seen")),
        last_seen=as_epoch(row.get("last_seen")),
        row_of=row.get("session_id"),
    )


def _pricing(cost_usd: float, row: Row) -> Pricing:
    """Hermes adds 0 for a call that it cannot price, and its status describes the last call."""
    status = row["cost_status"]
    if cost_usd > 0:
        return "partly_priced" if status == "unknown" else "priced"
    subscribed = status == "included" or row["billing_provider"] in SUBSCRIPTION_PROVIDERS
    return "included" if subscribed else "unpriced"

"""The ledger's inputs, which are sessions and logged calls, and its entries."""

import operator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hermes_watch.features.sessions import Place
from hermes_watch.hermes.sessions.usage import Counters, Pricing, UsagePart

MINUTE_S = 60

Dating = Literal["logged", "timed", "spread"]
Origin = Literal["recorded", "missed", "pruned"]
Stored = Literal["kept", "overridden", "absurd"]
"""This says what became of the cost that Hermes stored."""
PriceSource = Literal["provider", "hermes", "config", "models_dev", "openrouter", "genai_prices"]


# KeptSession, UsagePoint and their parts are stored as JSON, so a new field needs a default.


@dataclass(frozen=True, slots=True)
class KeptSession:
    """This is a session as we last saw it, which outlives its row."""

    id: str
    started_at: float | None
    """This and `id` identify it, since an id can be used again after a deletion."""
    last_active_at: float | None
    title: str | None
    source: str | None
    parent_id: str | None
    chain_id: str
    """This is the first session of its compaction chain."""
    conversation_id: str
    """This is the chain that it works for, which differs from its own for a subagent."""
    cron_job: str | None
    place: Place
    parts: dict[str, UsagePart]
    """These hold what this profile has spent in it."""
    usage_is_unknown: bool
    activity: tuple[tuple[float, int], ...]
    recorded: dict[str, UsagePart] | None = None
    """These are Hermes's own sums, once a restore or a copy has made them differ from `parts`."""
    is_copy: bool = False
    """It began in another profile, which counts what it had spent by then."""
    newest_use_at: float = 0
    """With `recorded`, this is the latest `used_at` that we have seen."""

    @property
    def recorded_parts(self) -> dict[str, UsagePart]:
        return self.parts if self.recorded is None else self.recorded

    @property
    def used_at(self) -> float:
        """This is the time of the last call in Hermes's sums, or before 0.19 of any activity."""
        times = [part.last_seen for part in self.recorded_parts.values() if part.last_seen]
        return max(times, default=self.last_active_at or 0)

    @property
    def total_tokens(self) -> int:
        return sum(part.counters.total_tokens for part in self.parts.values())


@dataclass(frozen=True, slots=True)
class UsagePoint:
    """This records what one of a session's running sums had reached at some time."""

    session_id: str
    started_at: float | None
    part: str
    at: float
    counters: Counters
    watched: bool
    """This is true if the growth since the previous point was seen as it happened."""


class LoggedCall(NamedTuple):
    """Its fields are the columns of `ledger_calls`, in the store and in the index."""

    digest: int
    """This hashes its log line, so that a line that is read again is the same call."""
    wall_s: float
    """This is the writer's clock, read as if it were UTC."""
    session_id: str
    model: str | None
    provider: str | None
    prompt_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int
    cache_write_tokens: int | None
    latency_s: float | None
    is_review: bool
    from_plugin: bool = False

    @property
    def batch_key(self) -> object:
        """Calls that share this are added up together, except in an hour that comes twice."""
        return self.session_id, self.wall_s // MINUTE_S, self.model, self.provider, self.is_review


class CacheUse(NamedTuple):
    """These sums say how some logged calls used the prompt cache. `cache_use` works them out."""

    logged_calls: float = 0
    logged_tokens: float = 0
    """These are the tokens of their prompts."""
    cold_calls: float = 0
    """These read next to nothing from the cache."""
    partial_calls: float = 0
    """These read only the start of the fixed prompt."""
    partial_read_tokens: float = 0
    missed_tokens: float = 0
    """The call before had sent these, and they were still not read from the cache."""
    paused_tokens: float = 0
    """This part of the missed tokens came after a pause that a long cache life would cover."""
    unexplained_tokens: float = 0
    """This part had no pause, compaction or change of model before it."""
    excess_read_tokens: float = 0
    excess_uncached_tokens: float = 0
    """Early compaction would have saved these two, after paying for itself."""


NO_CACHE_USE = CacheUse()


class Batch(NamedTuple):
    """A batch holds a session's logged calls to one model within a minute."""

    first_wall_s: float
    last_wall_s: float
    session_id: str
    model: str | None
    provider: str | None
    is_review: bool
    counters: Counters
    writes_known: bool
    """If this is false, the input includes what was written to the cache."""
    latencies_s: tuple[float, ...]
    cache: CacheUse

    @classmethod
    def of(cls, *calls: LoggedCall, cache: CacheUse = NO_CACHE_USE) -> "Batch":
        """Takes calls that belong together, by time."""
        first, uncached, output, read, written = calls[0], 0, 0, 0, 0
        for call in calls:
            prompt = call.prompt_tokens or 0
            own_read = min(call.cache_read_tokens, prompt)
            own_written = min(call.cache_write_tokens or 0, prompt - own_read)
            uncached += prompt - own_read - own_written
            output += call.output_tokens or 0
            read += own_read
            written += own_written
        return cls(
            first.wall_s,
            calls[-1].wall_s,
            first.session_id,
            first.model,
            first.provider,
            bool(first.is_review),
            Counters(len(calls), uncached, output, read, written),
            any(call.cache_write_tokens is not None for call in calls),
            tuple(call.latency_s for call in calls if call.latency_s is not None),
            cache,
        )

    def plus(self, later: "Batch") -> "Batch":
        return self._replace(
            last_wall_s=later.last_wall_s,
            counters=self.counters.plus(later.counters),
            writes_known=self.writes_known or later.writes_known,
            latencies_s=self.latencies_s + later.latencies_s,
            cache=CacheUse._make(map(operator.add, self.cache, later.cache)),
        )


class Owner(NamedTuple):
    source: str | None
    conversation_id: str | None
    is_subagent: bool
    cron_job: str | None
    place: Place


class Basis(NamedTuple):
    """This says what an entry's figures rest on."""

    pricing: Pricing
    price_source: PriceSource | None
    dating: Dating
    origin: Origin
    stored: Stored = "kept"


class CostEntry(NamedTuple):
    at: float | None
    counters: Counters
    basis: Basis
    model: str | None
    provider: str | None
    task: str
    owner: Owner
    latencies_s: tuple[float, ...] = ()
    wall_s: float | None = None
    """For logged usage, this is the log's own time of its first call."""
    replaced_usd: float = 0
    """This is its share of a stored cost that was not kept."""
    cache: CacheUse = NO_CACHE_USE

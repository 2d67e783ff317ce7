"""The index's tables of cost entries and their daily sums.

A chain is a session together with those that compaction continued it in. Entries are always worked
out and replaced for a whole chain.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from hashlib import blake2b

import msgspec

from hermes_watch.core.index import IN_LIST, Tables, as_json, placeholders
from hermes_watch.features.costs.records import CacheUse, CostEntry
from hermes_watch.features.sessions import add_up
from hermes_watch.hermes.clock import SLOT_S
from hermes_watch.hermes.sessions.usage import Counters

UNKNOWN_KEY, NO_JOB_KEY = "unknown", "none"
USE = ("model", "provider", "task", "pricing", "price_source", "dating", "origin", "stored")
OWNER = ("source", "cron_job", "place")
LABELS = ("conversation", "is_subagent", *OWNER, *USE)
# This feed of changes names each session whose entries have been worked out again.
COST_CHANGES = "costs"
ENTRIES, CHAIN_DAYS = "cost_entries", "cost_days_by_chain"
# A question is asked of the first of these that has its columns. In each, `at` is a day's start.
DAILY_SUMS = {
    "cost_days_by_model": USE,
    "cost_days_by_owner": (*OWNER, "pricing"),
    "cost_days_by_workload": (*OWNER, "model", "provider", "task", "pricing", "price_source"),
    CHAIN_DAYS: LABELS,
}
# Counters are floats here, since damaged ones can add up to more than SQLite's integers.
COUNTERS = ", ".join(Counters._fields)
TOTALS = ", ".join(f"total({name})" for name in Counters._fields)
SUMMED = (*Counters._fields, "replaced_usd", *CacheUse._fields)
_ALL_TOTALS = ", ".join(f"total({name})" for name in SUMMED)
_COUNTER_COLUMNS = ", ".join(f"{name} REAL" for name in SUMMED)
_TOKENS = "total(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens)"
# Conversations are ranked by these sums. They are negative, so that the costliest comes first.
RANK = {
    "minus_cost_usd": "-round(total(cost_usd), 10)",
    "minus_tokens": f"-{_TOKENS}",
}

LEDGER_TABLES = f"""
CREATE TABLE cost_members (profile, session_id, chain, PRIMARY KEY (profile, session_id))
    WITHOUT ROWID;
CREATE INDEX cost_members_by_chain ON cost_members (profile, chain);
CREATE TABLE cost_chains (
    profile, id, due, last_active_at, lacks_clock, title, preview, first_surviving_id, digest,
    PRIMARY KEY (profile, id)
) WITHOUT ROWID;
CREATE INDEX cost_chains_due ON cost_chains (profile, due, last_active_at);
CREATE TABLE clock_samples (profile, chain, wall_s, offset_s, certain);
CREATE INDEX clock_samples_by_time ON clock_samples (profile, wall_s, offset_s, certain);
CREATE INDEX clock_samples_by_chain ON clock_samples (profile, chain);
CREATE TABLE cost_runs (
    revision INTEGER PRIMARY KEY AUTOINCREMENT, profile, job, id, started_at, ended_at, is_open,
    name, is_counted, UNIQUE (profile, id)
);
CREATE INDEX cost_runs_by_job ON cost_runs (profile, job, started_at, id);

CREATE TABLE {ENTRIES} (
    profile, at, chain, number, {", ".join(LABELS)}, {_COUNTER_COLUMNS}, latencies_s, wall_s,
    PRIMARY KEY (profile, at, chain, number)
) WITHOUT ROWID;
CREATE INDEX cost_entries_by_chain ON {ENTRIES} (profile, chain);
CREATE TABLE {CHAIN_DAYS} (
    profile, at, chain, number, {", ".join(LABELS)}, {_COUNTER_COLUMNS},
    PRIMARY KEY (profile, at, chain, number)
) WITHOUT ROWID;
CREATE INDEX cost_days_of_chain ON {CHAIN_DAYS} (profile, chain);
CREATE INDEX cost_days_of_conversation ON {CHAIN_DAYS} (profile, conversation);
CREATE INDEX hermes_estimates ON {CHAIN_DAYS} (profile, model, provider, at)
    WHERE price_source = 'hermes';
CREATE INDEX absurd_costs ON {CHAIN_DAYS} (profile, model) WHERE stored = 'absurd';

CREATE TABLE cost_of_chains (profile, chain, cost_usd, total_tokens, PRIMARY KEY (profile, chain))
    WITHOUT ROWID;
CREATE TABLE cost_ranking (
    profile, conversation, {", ".join(RANK)}, PRIMARY KEY (profile, conversation)
) WITHOUT ROWID;
CREATE INDEX cost_ranking_in_order ON cost_ranking (profile, {", ".join(RANK)}, conversation);
CREATE TABLE cost_latencies (
    profile, model, latency_s, calls, PRIMARY KEY (profile, model, latency_s)
) WITHOUT ROWID;
""" + "".join(
    f"CREATE TABLE {table} (profile, at, {', '.join(labels)}, {_COUNTER_COLUMNS});\n"
    f"CREATE INDEX {table}_in_order ON {table} (profile, at);\n"
    for table, labels in DAILY_SUMS.items()
    if table != CHAIN_DAYS
)


def replace_entries(
    tables: Tables, profile: str, zone: tzinfo, by_chain: Mapping[str, Sequence[CostEntry]]
) -> None:
    """Usage that has no time is put at 0."""
    by_chain = {c: own for c, own in by_chain.items() if _is_news(tables, profile, c, zone, own)}
    if not by_chain:
        return
    chosen = profile, as_json([*by_chain])
    of_chains = f"profile = ? AND chain {IN_LIST}"
    owners = f"SELECT at, conversation FROM {CHAIN_DAYS} INDEXED BY cost_days_of_chain"
    touched = tables.rows(f"{owners} WHERE {of_chains}", *chosen)
    old_entries = f"FROM {ENTRIES} INDEXED BY cost_entries_by_chain WHERE {of_chains}"
    latencies: Counter[tuple[str | None, str | None]] = Counter()
    latencies.subtract(tables.rows(f"SELECT model, latencies_s {old_entries}", *chosen))
    tables.run(f"DELETE {old_entries}", *chosen)
    tables.run(f"DELETE FROM {CHAIN_DAYS} INDEXED BY cost_days_of_chain WHERE {of_chains}", *chosen)
    rows: list[tuple[object, ...]] = []
    sums: dict[tuple[float, str, tuple[object, ...]], list[CostEntry]] = defaultdict(list)
    for chain, entries in by_chain.items():
        for number, entry in enumerate(entries):
            at, labels = entry.at or 0, _labels(entry)
            summed = *map(float, entry.counters), entry.replaced_usd, *entry.cache
            timed = as_json(entry.latencies_s) if entry.latencies_s else None
            latencies[entry.model, timed] += 1
            rows.append((profile, at, chain, number, *labels, *summed, timed, entry.wall_s))
            sums[at and day_around(at // SLOT_S * SLOT_S, zone)[0], chain, labels].append(entry)
    sum_rows = [
        (profile, day, chain, number, *labels, *_added_up(group))
        for number, ((day, chain, labels), group) in enumerate(sums.items())
    ]
    for table, own in (ENTRIES, rows), (CHAIN_DAYS, sum_rows):
        if own:
            tables.run_for_each(f"INSERT INTO {table} VALUES ({placeholders(own[0])})", own)
    touched += tables.rows(f"{owners} WHERE {of_chains}", *chosen)
    _count_latencies(tables, profile, latencies)
    _sum_days_again(tables, profile, {day for day, _ in touched})
    _rank_again(tables, profile, {conversation for _, conversation in touched})
    tables.run(f"DELETE FROM cost_of_chains WHERE {of_chains}", *chosen)
    tables.run(
        "INSERT INTO cost_of_chains SELECT profile, chain, "
        f"round(sum(iif(pricing = 'unpriced', NULL, cost_usd)), 10), {_TOKENS} "
        f"FROM {CHAIN_DAYS} INDEXED BY cost_days_of_chain WHERE {of_chains} GROUP BY chain",
        *chosen,
    )


def _added_up(entries: Sequence[CostEntry]) -> list[float]:
    """In the order of SUMMED."""
    counters = add_up([entry.counters for entry in entries])
    cache = map(sum, zip(*(entry.cache for entry in entries), strict=True))
    return [*map(float, counters), sum(entry.replaced_usd for entry in entries), *cache]


def _is_news(
    tables: Tables, profile: str, chain: str, zone: tzinfo, entries: Sequence[CostEntry]
) -> bool:
    """Most writes are messages, which leave the entries of their chain as they were."""
    digest = blake2b(as_json((str(zone), entries)).encode(), digest_size=8).digest()
    sql = "UPDATE cost_chains SET digest = ?1 WHERE profile = ?2 AND id = ?3 AND digest IS NOT ?1"
    return bool(tables.run(sql, digest, profile, chain))


def _count_latencies(
    tables: Tables, profile: str, added: Counter[tuple[str | None, str | None]]
) -> None:
    """Takes how many more entries have each model and list of latencies, for all time's counts."""
    change: Counter[tuple[str, float | None]] = Counter()
    for (model, text), entries in added.items():
        listed = msgspec.json.decode(text) if text and entries else ()
        for latency_s, calls in Counter(listed).items():
            change[model or "", latency_s] += entries * calls
    tables.run_for_each(
        "INSERT INTO cost_latencies VALUES (?, ?, ?, ?) "
        "ON CONFLICT (profile, model, latency_s) DO UPDATE SET calls = calls + excluded.calls",
        [(profile, *key, calls) for key, calls in change.items() if calls and key[1] is not None],
    )


def _rank_again(tables: Tables, profile: str, conversations: Set[str]) -> None:
    where, chosen = f"profile = ? AND conversation {IN_LIST}", (profile, as_json([*conversations]))
    tables.run(f"DELETE FROM cost_ranking WHERE {where}", *chosen)
    tables.run(
        f"INSERT INTO cost_ranking SELECT profile, conversation, {', '.join(RANK.values())} "
        f"FROM {CHAIN_DAYS} INDEXED BY cost_days_of_conversation WHERE {where} GROUP BY 2",
        *chosen,
    )


def _sum_days_again(tables: Tables, profile: str, days: Set[float]) -> None:
    """Adding and subtracting the change would be quicker, but floats would then drift."""
    on_days, chosen = f"profile = ? AND at {IN_LIST}", (profile, as_json([*days]))
    for table in DAILY_SUMS.keys() - {CHAIN_DAYS}:
        labels = ", ".join(DAILY_SUMS[table])
        tables.run(f"DELETE FROM {table} WHERE {on_days}", *chosen)
        tables.run(
            f"INSERT INTO {table} SELECT profile, at, {labels}, {_ALL_TOTALS} "
            f"FROM {CHAIN_DAYS} WHERE {on_days} GROUP BY at, {labels}",
            *chosen,
        )


def _labels(entry: CostEntry) -> tuple[object, ...]:
    """In the order of LABELS."""
    owner = entry.owner
    job = owner.cron_job or (UNKNOWN_KEY if owner.source == "cron" else NO_JOB_KEY)
    return (
        owner.conversation_id or UNKNOWN_KEY, owner.is_subagent, owner.source or UNKNOWN_KEY, job,
        as_json(owner.place), entry.model, entry.provider or UNKNOWN_KEY, entry.task, *entry.basis,
    )  # fmt: skip


@lru_cache(maxsize=512)
def day_around(at: float, zone: tzinfo) -> tuple[float, float]:
    """The start and the end of the day that holds `at`."""
    start = datetime.fromtimestamp(at, zone).replace(
        hour=0, minute=0, second=0, microsecond=0, fold=0
    )
    return start.timestamp(), (start + timedelta(1)).timestamp()

"""Each logged call with its share of the ledger, so that a turn's cost agrees with Costs."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from hermes_watch.core.index import IN_LIST, Tables, as_json
from hermes_watch.features.costs.cache_use import is_of_conversation
from hermes_watch.features.costs.facts import UsageFacts
from hermes_watch.features.costs.kept_sessions import distinct_sessions, unknown_session
from hermes_watch.features.costs.matching import task_of
from hermes_watch.features.costs.reconcile import PROPORTIONS
from hermes_watch.features.costs.records import MINUTE_S, Batch, KeptSession, LoggedCall
from hermes_watch.features.costs.shares import apportion
from hermes_watch.features.costs.tables import CHAIN_DAYS, COUNTERS, ENTRIES
from hermes_watch.features.costs.totals import Priced, counters_of
from hermes_watch.hermes.sessions.usage import MAIN_TASK, Counters


class PricedCall(NamedTuple):
    wall_s: float
    """The log's clock showed this time when the call ended."""
    at: float
    is_review: bool
    usage: list[Priced]
    provider: str | None

    @property
    def cost_usd(self) -> float:
        return sum(counters.cost_usd for counters, _ in self.usage)


@dataclass(frozen=True)
class ConversationCosts:
    """This reads the ledger's entries for some sessions, without those of their subagents."""

    tables: Tables
    profile: str
    session_ids: Sequence[str]

    def usage(self, with_subagents: bool = False) -> list[Priced] | None:
        """Returns all their usage, or None until the ledger has counted them.

        Of a subagent, only its own usage is known here, so name those below it in `session_ids`.
        """
        sql = f"SELECT min(due = 0) FROM cost_chains WHERE profile = ? AND id {IN_LIST}"
        if not self.tables.value(sql, self.profile, self._chains):
            return None
        select = f"SELECT pricing, {COUNTERS} FROM {CHAIN_DAYS} INDEXED BY"
        chains = "(SELECT value FROM json_each(?2))"
        sql = f"{select} cost_days_of_chain WHERE profile = ?1 AND chain IN {chains}"
        if with_subagents:
            sql += (
                f" UNION ALL {select} cost_days_of_conversation "
                f"WHERE profile = ?1 AND conversation IN {chains} AND chain NOT IN {chains}"
            )
        rows = self.tables.rows(sql, self.profile, self._chains)
        return [(counters_of(row[1:]), row[0]) for row in rows]

    def sessions(self) -> list[KeptSession]:
        """Returns all sessions of their chains as we last saw them, the oldest first."""
        facts, found = UsageFacts(self.tables, self.profile), []
        members = "SELECT session_id FROM cost_members INDEXED BY cost_members_by_chain"
        for each in self.tables.column(
            f"{members} WHERE profile = ? AND chain {IN_LIST}", self.profile, self._chains
        ):
            session = [unknown_session(each), *distinct_sessions(facts.sessions(each), None)][-1]
            if session.last_active_at is None:
                [(at,)] = self._entries("max(at)", "at > ?", 0)
                session = replace(session, last_active_at=at)
            found.append(session)
        return sorted(found, key=lambda session: (session.started_at or 0, session.id))

    def models(self) -> list[str]:
        """Returns the models of their main task, with the one last used at the end."""
        rows = self._entries("model", "task = ? GROUP BY model ORDER BY max(at)", MAIN_TASK)
        return [model for (model,) in rows if model]

    def main_usage(self) -> list[Priced]:
        """Returns all their usage but that of side tasks, such as titles and reviews."""
        rows = self._entries(f"pricing, {COUNTERS}", "task = ?", MAIN_TASK)
        return [(counters_of(row[1:]), row[0]) for row in rows]

    def calls_since(self, wall_s: float) -> tuple[float, list[PricedCall]]:
        """Returns what the logged calls before that time cost, and the later calls in order."""
        minute, facts = wall_s // MINUTE_S * MINUTE_S, UsageFacts(self.tables, self.profile)
        [(usd_before,)] = self._entries("total(cost_usd)", "wall_s < ?", minute)
        entries: dict[object, list[tuple[float, Priced]]] = defaultdict(list)
        columns = f"wall_s, model, task, at, pricing, {COUNTERS}"
        for first, model, task, at, pricing, *counters in self._entries(
            columns, "wall_s >= ?", minute
        ):
            entries[first, model, task].append((at - first, (counters_of(counters), pricing)))
        together: dict[object, list[LoggedCall]] = defaultdict(list)
        for session_id in self.session_ids:
            for call in facts.calls(session_id, minute):
                together[call.batch_key].append(call)
        priced, groups = [], []
        # In the hour that comes twice when summer time ends, each call has entries of its own.
        for calls in together.values():
            if all(_entry_key(call) in entries for call in calls):
                groups += [[call] for call in calls]
            else:
                groups.append(calls)
        for calls in groups:
            if own := entries.pop(_entry_key(calls[0]), None):
                # The earlier calls of the minute take their share together.
                cut = bisect_left(calls, wall_s, key=attrgetter("wall_s"))
                batches = [Batch.of(*calls[:cut])] if cut else []
                batches += map(Batch.of, calls[cut:])
                shares = zip(*(_divided(usage, batches) for _, usage in own), strict=True)
                for batch, share in zip(batches, shares, strict=True):
                    first, at = batch.first_wall_s, batch.first_wall_s + own[0][0]
                    priced.append(PricedCall(first, at, batch.is_review, [*share], batch.provider))
        usd_before += sum(call.cost_usd for call in priced if call.wall_s < wall_s)
        later = (call for call in priced if call.wall_s >= wall_s)
        return usd_before, sorted(later, key=attrgetter("wall_s"))

    def logged_calls(self) -> list[LoggedCall]:
        """Returns the calls that carried the conversation, by time."""
        calls = UsageFacts(self.tables, self.profile).calls_of_chain(self.session_ids)
        return list(filter(is_of_conversation, calls))

    def clock_offset_before(self, wall_s: float) -> float | None:
        """Returns how far the true time was ahead of the log's at the last call until then."""
        rows = self._entries("at - wall_s", "wall_s < ? ORDER BY wall_s DESC LIMIT 1", wall_s)
        return rows[0][0] if rows else None

    def clock_offsets(self) -> dict[float, float]:
        """By the minute on the log's clock, returns how far the true time is ahead of it."""
        rows = self._entries("wall_s, at - wall_s", "wall_s >= ?", 0)
        return {wall_s // MINUTE_S: offset_s for wall_s, offset_s in rows}

    @cached_property
    def chains(self) -> list[str]:
        sql = f"SELECT chain FROM cost_members WHERE profile = ? AND session_id {IN_LIST}"
        return sorted(set(self.tables.column(sql, self.profile, as_json(self.session_ids))))

    @cached_property
    def _chains(self) -> str:
        return as_json(self.chains)

    def _entries(self, columns: str, condition: str, argument: object) -> list[Any]:
        return self.tables.rows(
            f"SELECT {columns} FROM {ENTRIES} INDEXED BY cost_entries_by_chain "
            f"WHERE profile = ? AND chain {IN_LIST} AND {condition}",
            *(self.profile, self._chains, argument),
        )


def ledger_figure(figure: str, table: str) -> str:
    """Returns SQL for the `cost_usd` or `total_tokens` of the conversation in a row of `table`."""
    return (
        f"(SELECT {figure} FROM cost_members JOIN cost_of_chains USING (profile, chain) "
        f"WHERE cost_members.profile = {table}.profile AND session_id = {table}.id)"
    )


def _entry_key(call: LoggedCall) -> object:
    return call.wall_s, call.model, task_of(call)


def _divided(usage: Priced, calls: Sequence[Batch]) -> Iterator[Priced]:
    """Divides an entry between its calls, each kind of token by their own counts of it."""
    whole, pricing = usage
    if len(calls) == 1:
        return iter([usage])
    own = [call.counters for call in calls]
    uncached = [each.input_tokens + each.cache_write_tokens for each in own]
    writes = [each.cache_write_tokens for each in own]
    written = apportion(whole.cache_write_tokens, writes if any(writes) else uncached)
    outputs = [each.output_tokens for each in own]
    columns = (
        apportion(whole.api_calls, [each.api_calls for each in own]),
        apportion(
            whole.input_tokens, [max(a - b, 0) for a, b in zip(uncached, written, strict=True)]
        ),
        apportion(whole.output_tokens, outputs),
        apportion(whole.cache_read_tokens, [each.cache_read_tokens for each in own]),
        written,
        apportion(whole.reasoning_tokens, outputs),
    )
    shares = [Counters(*counts) for counts in zip(*columns, strict=True)]
    weights = [PROPORTIONS.apply(share, None, share)[0].cost_usd for share in shares]
    weights = weights if any(weights) else [each.api_calls for each in own]
    usd_per_weight = whole.cost_usd / sum(weights)
    return (
        (share._replace(cost_usd=weight * usd_per_weight), pricing)
        for share, weight in zip(shares, weights, strict=True)
    )

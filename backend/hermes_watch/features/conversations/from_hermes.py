"""A conversation in a Hermes database."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar, cast

from hermes_watch.core.core import Core
from hermes_watch.core.index import Tables
from hermes_watch.errors import SourceError
from hermes_watch.features.conversations.base import (
    Conversation,
    ConversationInfo,
    CutSizes,
    Prompts,
    PromptSize,
)
from hermes_watch.features.conversations.call_history import CallHistory, LoggedCompaction
from hermes_watch.features.conversations.collector import ConversationSources
from hermes_watch.features.conversations.compaction_plan import CompactionPlan, hermes_plan
from hermes_watch.features.conversations.context_budget import ModelSetup
from hermes_watch.features.conversations.fixed_prompt import (
    FirstCall,
    FixedPrompt,
    SchemaSource,
    fixed_prompt,
)
from hermes_watch.features.conversations.folding import label_of_turns
from hermes_watch.features.conversations.outlines import SessionChain
from hermes_watch.features.conversations.running import Evidence, RunningSessions
from hermes_watch.features.costs import (
    COST_CHANGES,
    CacheMiss,
    ConversationCosts,
    CostTotals,
    RatedCall,
    rated_calls,
)
from hermes_watch.features.logs import LOG_CHANGES, LoggedEvents
from hermes_watch.features.sessions import (
    ConversationRow,
    SessionIndex,
    SessionTable,
    last_activity_of,
    own_usage,
    tally,
    title_of,
)
from hermes_watch.hermes.clock import SLOT_S, WIDEST_OFFSET_S, real_time
from hermes_watch.hermes.config import config_or_defaults
from hermes_watch.hermes.context_windows import Window
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.files import read_markdown
from hermes_watch.hermes.gateway_chats import read_routed_sizes
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.messages.text import injected_label
from hermes_watch.hermes.messages.transcripts import Transcripts
from hermes_watch.hermes.request_dumps import newest_dumps, read_schema_sizes
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.usage import UsagePart
from hermes_watch.hermes.system_prompt import SOUL, split_system_prompt
from hermes_watch.hermes.transcript import Body, Cut, Outline

_SAME_MOMENT_S = 5

T = TypeVar("T")


class ProfileConversations:
    """This reads one profile's conversations for one request, and connects only if it must."""

    def __init__(
        self,
        core: Core,
        profile: Profile,
        sources: ConversationSources,
        table: SessionTable,
        tables: Tables,
        totals: CostTotals | None = None,
    ) -> None:
        self.totals = totals
        self.profile, self.sources, self.table = profile, sources, table
        self.index = SessionIndex(tables, profile.name)
        self.log = LoggedEvents(tables, profile.name)
        self._core = core
        self.database = Database(profile.state_db)
        self.failure: SourceError | None = None
        self._transcripts: Transcripts | None = None

    def real_time(self, wall_s: float) -> float:
        return real_time(self._core.log_zone(self.profile, waits=False), wall_s)

    @cached_property
    def running(self) -> dict[str, Evidence]:
        return RunningSessions(self._core, self.profile, self.index, self.table).find()

    def last_turn_end(self, conversation_id: str) -> float:
        row = self.index.conversation_of(conversation_id)
        sessions = RunningSessions(self._core, self.profile, self.index, self.table)
        return sessions.last_end(row) if row else 0

    def running_conversations(self) -> list[str]:
        return [row.id for row in map(self.index.conversation_of, self.running) if row]

    def transcripts(self) -> Transcripts:
        # After one wait for a lock, the other rows of a list do not wait for it again.
        if self.failure and self.failure.kind == "busy":
            raise self.failure
        self._transcripts = self._transcripts or Transcripts(self.database)
        return self._transcripts

    @cached_property
    def gateway_sizes(self) -> dict[str, int]:
        return self.sources.mirrored_sizes | read_routed_sizes(self.transcripts().database)

    @cached_property
    def soul(self) -> str | None:
        with suppress(SourceError):
            return read_markdown(self.profile.path / SOUL)
        return None

    @cached_property
    def request_dumps(self) -> dict[str, Path]:
        return newest_dumps(self.profile)

    @cached_property
    def mcp_servers(self) -> tuple[str, ...]:
        return config_or_defaults(self.profile).prompt.mcp_servers

    def find(self, session_id: str) -> "HermesConversation | None":
        row = self.index.conversation_of(session_id)
        return HermesConversation(self, row) if row else None


class HermesConversation(Conversation):
    origin = "hermes"

    def __init__(self, of: ProfileConversations, row: ConversationRow) -> None:
        self._of, self._row = of, row
        self.id, self.profile, self.relation = row.id, of.profile.name, row.relation
        self.times_are_events = of.table.era != "0.13"

    @cached_property
    def members(self) -> list[SessionRow]:
        return list(self._of.index.rows(self._row.session_ids).values())

    def last_active_at(self) -> float | None:
        return last_activity_of(self.members)

    def facts(self) -> ConversationInfo:
        first, last = self.members[0], self.members[-1]
        evidence = self._of.running.get(last.id)
        turn = last.open_turn if evidence else None
        return ConversationInfo(
            title=title_of(self.members),
            preview=first.preview,
            source=first.source,
            model=self._route[0],
            models=list(dict.fromkeys(p.model for p in _own_parts(self.members) if p.model)),
            session_ids=self._row.session_ids,
            started_at=first.started_at,
            ended_at=last.ended_at,
            end_reason=last.end_reason,
            evidence=evidence,
            current_tool=turn.tool if turn else None,
            archived=last.archived,
            cwd=last.cwd or first.cwd,
            git_branch=last.git_branch or first.git_branch,
        )

    def name(self) -> str | None:
        return title_of(self.members) or self.members[0].preview

    def usage(self, with_subagents: bool = False) -> dict[str, Any]:
        index, missing = self._of.index, self._of.table.missing_counters
        family = index.with_subagents(self._row) if with_subagents else [self._row]
        ids = [each for conversation in family for each in conversation.session_ids]
        counted = ConversationCosts(index.tables, index.profile, ids).usage(with_subagents)
        if counted:
            return tally(counted, missing)
        recorded = own_usage([*index.rows(ids).values()], missing)
        if counted is None and (recorded.get("total_tokens") or recorded.get("cost_usd")):
            # The cost is unknown until the ledger has checked and priced it.
            return recorded | dict.fromkeys(("cost_usd", "billed_usd", "estimated_usd"))
        return recorded

    def remembered(self, name: str, work_out: Callable[[], T]) -> T:
        of, last = self._of, self._row.session_ids[-1]
        try:
            gateway_size = of.gateway_sizes.get(last)
        except SourceError as error:
            of.failure = error
            return work_out()
        inputs = (
            of.index.family_revision(self._row, (LOG_CHANGES, COST_CHANGES)),
            (of.running.get(last), gateway_size),
            (of.table.layout, of.table.messages_damaged),
        )
        if (known := of.sources.remembered.get((name, self.id))) and known[0] == inputs:
            return cast(T, known[1])
        value = work_out()
        if not of.failure:
            of.sources.remembered.keep((name, self.id), (inputs, value))
        return value

    def parent(self) -> Conversation | None:
        return self._of.find(self._row.parent_id) if self._row.parent_id else None

    def children(self) -> list[Conversation]:
        return [HermesConversation(self._of, child) for child in self._of.index.children(self.id)]

    def outline(self) -> Outline:
        return self._outline

    @cached_property
    def _outline(self) -> Outline:
        return self._of.sources.outlines.get(self._chain)

    def label_of(self, role: str, text: str) -> str | None:
        return (injected_label(text) or self._label) if role == "user" else None

    def bodies(self, ids: Iterable[int]) -> dict[int, Body]:
        return self._of.transcripts().bodies(ids)

    def fixed_prompt(self) -> FixedPrompt:
        of = self._of
        # A change of model clears the stored prompt for a while.
        stored = (of.transcripts().system_prompt(each.id) for each in reversed(self.members))
        sections = split_system_prompt(next(filter(None, stored), ""), of.soul)
        first_call = self.remembered("first call", self._first_call)
        return fixed_prompt(sections, *self._schema_sizes(), first_call, of.mcp_servers)

    def rated_calls(self) -> list[RatedCall]:
        totals = self._of.totals
        return list(rated_calls(totals, self._row.session_ids)) if totals else []

    def cache_misses(self) -> dict[float, CacheMiss]:
        def find() -> dict[float, CacheMiss]:
            return {call.wall_s: call.miss for call in self.rated_calls() if call.miss}

        # A transcript asks for them once for each turn that it shows.
        return self.remembered("cache misses", find) if self._of.totals else {}

    def _schema_sizes(self) -> tuple[dict[str, int], SchemaSource | None]:
        ids = self._row.session_ids
        if (event := self._of.log.newest(ids, "tool_sizes")) and event.text:
            return json.loads(event.text), "plugin"
        # A dump is only a help, so one that cannot be read leaves the schemas a remainder.
        with suppress(SourceError):
            for path in filter(None, map(self._of.request_dumps.get, reversed(ids))):
                return read_schema_sizes(path), "request_dump"
        return {}, None

    def _first_call(self) -> FirstCall | None:
        """Returns None where the log has lost it, or where it carried an earlier history."""
        first, index = self.members[0], self._of.index
        calls = ConversationCosts(index.tables, index.profile, [first.id]).logged_calls()
        recorded = sum(part.counters.api_calls for part in first.own_usage)
        if not calls or len(calls) < recorded or self.relation == "branch":
            return None
        return FirstCall(
            calls[0].prompt_tokens or 0, self._of.transcripts().opening_chars(first.id)
        )

    def prompt_size(self) -> PromptSize | None:
        """Returns the best figure that no compaction or undo has overtaken."""
        last, calls = self.members[-1], self._calls
        if not (last.was_rewound and self._of.transcripts().ends_undone(last.id)):
            if calls.compacted_since_last_call:
                return PromptSize(calls.compactions[-1].tokens_after, "compaction_log")
            if last.anchor_tokens:
                return PromptSize(last.anchor_tokens, "anchor")
            # A continuation that has made no call is smaller than the log's last prompt.
            has_begun = len(self.members) == 1 or last.usage or last.id in calls.session_ids
            if calls.prompts and has_begun:
                return PromptSize(calls.prompts[-1], "log")
            if noted := self._of.gateway_sizes.get(last.id):
                return PromptSize(noted, "gateway")
        estimate = self._of.sources.outlines.estimate(self._chain)
        return None if estimate is None else PromptSize(estimate, "characters")

    def large_since(self, tokens: float) -> float | None:
        calls = self._calls
        large = sum(1 for _ in takewhile(lambda size: size >= tokens, reversed(calls.prompts)))
        return self._of.real_time(calls.wall_times[-large]) if large else None

    def prompts(self) -> Prompts:
        calls, cuts = self._calls, self.outline().cuts
        logged: list[LoggedCompaction | None] = [*calls.compactions]
        if len(logged) != len(cuts):
            logged = [_logged_at(cut, calls.compactions) for cut in cuts]

        def sizes(compaction: LoggedCompaction) -> CutSizes:
            before = compaction.calls_before
            last = [each for each in calls.compactions if each.calls_before == before][-1]
            # The next call measures only the last of several compactions in a row.
            if before < len(calls.prompts) and compaction is last:
                return CutSizes(before, compaction.tokens_before, calls.prompts[before], "measured")
            return CutSizes(before, compaction.tokens_before, compaction.tokens_after)

        cut_sizes = [sizes(each) if each else None for each in logged]
        return Prompts(calls.prompts, calls.turn_ends, cut_sizes, calls.wall_times)

    @cached_property
    def setup(self) -> ModelSetup:
        return ModelSetup(*self._route, self.members[-1].route, self.members[-1].max_tokens)

    def window(self) -> Window | None:
        return self.setup.window(self._of.sources.catalogues)

    def threshold(self, window: int | None = None) -> int | None:
        return self.setup.threshold(self._of.sources.catalogues, self._of.table.era, window)

    def own_plan(self, threshold: int, window: int) -> CompactionPlan:
        config, era = self._of.sources.catalogues.config, self._of.table.era
        return hermes_plan(self.outline().context, threshold, config, era, window)

    @property
    def _chain(self) -> SessionChain:
        return SessionChain(self._of.table.layout, self.members, self._label, self._of.transcripts)

    @property
    def _label(self) -> str | None:
        return label_of_turns(self.relation, self.members[0].source)

    @cached_property
    def _calls(self) -> CallHistory:
        return self._of.sources.call_histories.get(self._of.log, self._row.session_ids)

    @cached_property
    def _route(self) -> tuple[str | None, str | None]:
        """Returns the model and provider last used. After a switch, `sessions.model` differs."""
        if call := self._calls.last_call:
            return call.model, call.provider
        part = max(_own_parts(self.members[-1:]), key=lambda p: p.last_seen or 0, default=None)
        return (part.model, part.provider) if part else (self.members[-1].model, None)


def _own_parts(rows: Iterable[SessionRow]) -> list[UsagePart]:
    return [part for row in rows for part in row.own_usage]


def _logged_at(cut: Cut, logged: list[LoggedCompaction]) -> LoggedCompaction | None:
    """Finds a compaction in the log, whose unnamed zone is whole quarter hours from UTC."""

    def distance_s(compaction: LoggedCompaction) -> float:
        apart = abs(compaction.done.wall_s - (cut.at or 0))
        could_be_zone = apart < WIDEST_OFFSET_S + _SAME_MOMENT_S
        return min(apart % SLOT_S, -apart % SLOT_S) if could_be_zone else apart

    nearest = min(logged, key=distance_s, default=None)
    return nearest if nearest and distance_s(nearest) < _SAME_MOMENT_S else None

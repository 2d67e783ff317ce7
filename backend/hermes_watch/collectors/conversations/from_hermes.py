"""A conversation in a Hermes database."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeVar, cast

from hermes_watch.analysis.conversations.compaction_plan import Plan, hermes_plan
from hermes_watch.analysis.conversations.context_budget import (
    CallHistory,
    LoggedCompaction,
    threshold_tokens,
)
from hermes_watch.analysis.conversations.lineage import Thread
from hermes_watch.analysis.conversations.running import Evidence
from hermes_watch.analysis.tally import tally
from hermes_watch.collectors.conversations.base import (
    Conversation,
    CutSizes,
    Facts,
    Prompts,
    PromptSize,
)
from hermes_watch.collectors.conversations.index import Index
from hermes_watch.collectors.conversations.outlines import Chain
from hermes_watch.collectors.sessions.table import SessionRef
from hermes_watch.hermes.clock import SLOT_S, WIDEST_OFFSET_S
from hermes_watch.hermes.context_windows import Window
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.gateway_chats import read_routed_sizes
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.logs.events import ApiCall, LogEvent
from hermes_watch.hermes.messages.text import injected_label
from hermes_watch.hermes.messages.transcripts import Transcripts
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.usage import UsagePart
from hermes_watch.problems import SourceError
from hermes_watch.transcript import Body, Cut, Outline, StoredBody

_UNATTENDED = ("cron", "webhook")
_SAME_MOMENT_S = 5

T = TypeVar("T")


class Shelf:
    """One profile's conversations, for the length of one request. It connects only if it must."""

    def __init__(self, profile: Profile, index: Index, running: dict[str, Evidence]) -> None:
        self.profile, self.index, self.running = profile, index, running
        self.database = Database(profile.state_db)
        self.has_failed = False
        self._locked: SourceError | None = None
        self._transcripts: Transcripts | None = None

    def give_up_if_locked(self, error: SourceError) -> None:
        """So that each row does not wait for the lock again."""
        self._locked = error if error.kind == "busy" else None

    def transcripts(self) -> Transcripts:
        if self._locked:
            raise self._locked
        self._transcripts = self._transcripts or Transcripts(self.database)
        return self._transcripts

    @cached_property
    def gateway_sizes(self) -> dict[str, int]:
        return self.index.mirrored_sizes | read_routed_sizes(self.transcripts().database)

    def session(self, session_id: str) -> SessionRef:
        table, evidence = self.index.table, self.running.get(session_id)
        return SessionRef(table.rows[session_id], self.profile.name, table, evidence)

    def find(self, session_id: str) -> "HermesConversation | None":
        thread = self.index.lineage.thread_of.get(session_id)
        return HermesConversation(self, thread) if thread else None


class HermesConversation(Conversation):
    origin = "hermes"

    def __init__(self, shelf: Shelf, thread: Thread) -> None:
        self._shelf, self._thread, self._index = shelf, thread, shelf.index
        self.id, self.profile, self.relation = thread.id, shelf.profile.name, thread.relation
        self.times_are_events = shelf.index.table.era != "0.13"
        self.members = self._rows(thread)

    def last_active_at(self) -> float | None:
        return self.members[-1].last_active_at or self.members[0].last_active_at

    def facts(self) -> Facts:
        first, last = self.members[0], self.members[-1]
        title = next((row.title for row in reversed(self.members) if row.title), None)
        evidence = self._shelf.running.get(last.id)
        turn = self._index.table.open_turns.get(last.id) if evidence else None
        return Facts(
            # Hermes numbers the title of each continuation.
            title=re.sub(r" #\d+$", "", title) if title and title != first.title else title,
            preview=first.preview,
            source=first.source,
            model=self._route[0],
            models=list(dict.fromkeys(p.model for p in _own_parts(self.members) if p.model)),
            session_ids=self._thread.session_ids,
            started_at=first.started_at,
            ended_at=last.ended_at,
            end_reason=last.end_reason,
            evidence=evidence,
            current_tool=turn.tool if turn else None,
            archived=last.archived,
            cwd=last.cwd or first.cwd,
            git_branch=last.git_branch or first.git_branch,
        )

    def usage(self, with_subagents: bool = False) -> dict[str, Any]:
        if not (with_subagents and self._thread.children):
            return self._own_usage
        return self._usage_of(row for t in self._thread.with_subagents() for row in self._rows(t))

    @cached_property
    def _own_usage(self) -> dict[str, Any]:
        return self._usage_of(self.members)

    def _usage_of(self, rows: Iterable[SessionRow]) -> dict[str, Any]:
        parts = _own_parts(rows)
        if self.members[0].usage_is_unknown and not any(any(part.counters) for part in parts):
            return {}
        return tally(((p.counters, p.pricing) for p in parts), self._index.table.missing_counters)

    def remembered_summary(self, summarise: Callable[[], T]) -> T:
        try:
            inputs = self._summary_inputs()
        except SourceError as error:
            self._shelf.give_up_if_locked(error)
            return summarise()
        kept = self._index.summaries
        if (known := kept.get(self.id)) and known[0] == inputs:
            return cast(T, known[1])
        summary = summarise()
        if not self._shelf.has_failed:
            kept.keep(self.id, (inputs, summary))
        return summary

    def _summary_inputs(self) -> object:
        table, thread, last = self._index.table, self._thread, self.members[-1].id
        return (
            [(each.relation, self._rows(each)) for each in thread.with_subagents()],
            thread.parent and thread.parent.id,
            # The log's events only grow.
            [len(self._events_of(row)) for row in self.members],
            self._shelf.running.get(last),
            table.open_turns.get(last),
            self._shelf.gateway_sizes.get(last),
            table.position and table.position.layout,
            table.messages_damaged,
        )

    def parent(self) -> Conversation | None:
        parent = self._thread.parent
        return HermesConversation(self._shelf, parent) if parent else None

    def children(self) -> list[Conversation]:
        return [HermesConversation(self._shelf, child) for child in self._thread.children]

    def outline(self) -> Outline:
        return self._index.outlines.get(self._chain)

    def label_of(self, role: str, text: str) -> str | None:
        return (injected_label(text) or self._label) if role == "user" else None

    def bodies(self, ids: Iterable[int]) -> dict[int, Body]:
        return self._shelf.transcripts().bodies(ids)

    def stored_bodies(self, ids: Iterable[int]) -> dict[int, StoredBody]:
        return self._shelf.transcripts().stored_bodies(ids)

    def system_prompt_tokens(self) -> int | None:
        return self._shelf.transcripts().system_prompt_tokens(self.members[-1].id)

    def prompt_size(self) -> PromptSize | None:
        """The best figure that no compaction or undo has overtaken."""
        last, calls = self.members[-1], self._calls
        if not (last.was_rewound and self._shelf.transcripts().ends_undone(last.id)):
            if calls.compacted_since_last_call:
                return PromptSize(calls.compactions[-1].done.tokens, "compaction_log")
            if last.anchor_tokens:
                return PromptSize(last.anchor_tokens, "anchor")
            # A continuation that has made no call is smaller than the log's last prompt.
            if calls.prompts and (len(self.members) == 1 or last.usage or self._events_of(last)):
                return PromptSize(calls.prompts[-1], "log")
            if noted := self._shelf.gateway_sizes.get(last.id):
                return PromptSize(noted, "gateway")
        estimate = self._index.outlines.estimate(self._chain)
        return None if estimate is None else PromptSize(estimate, "characters")

    def prompts(self) -> Prompts:
        calls, cuts = self._calls, self.outline().cuts
        logged: list[LoggedCompaction | None] = [*calls.compactions]
        if len(logged) != len(cuts):
            logged = [_logged_at(cut, calls.compactions) for cut in cuts]

        def sizes(compaction: LoggedCompaction) -> CutSizes:
            before = compaction.calls_before
            after = next(iter(calls.prompts[before : before + 1]), compaction.done.tokens)
            return CutSizes(before, compaction.tokens_before, after)

        return Prompts(calls.prompts, calls.turn_ends, [sizes(c) if c else None for c in logged])

    def window(self) -> Window | None:
        return self._index.catalogues.window(*self._route, self.members[-1].route)

    def threshold(self, window: int | None = None) -> int | None:
        catalogues, own = self._index.catalogues, self.window()
        config, window = catalogues.config, window or (own.tokens if own else None)
        if not window or not config.compacts:
            return None
        reserved = self.members[-1].max_tokens or config.max_tokens
        tokens = threshold_tokens(
            window, config, self._index.table.era, self._route[0] or "", reserved
        )
        # Hermes lowers it to what its summarising model can take.
        summariser = catalogues.window(config.summariser, config.summariser_provider, None)
        return min(tokens, config.summariser_window or (summariser and summariser.tokens) or tokens)

    def own_plan(self, threshold: int) -> Plan:
        config, era = self._index.catalogues.config, self._index.table.era
        return hermes_plan(self.outline().context, threshold, config, era)

    @property
    def _chain(self) -> Chain:
        return Chain(self._index.table, self.members, self._label, self._shelf.transcripts)

    @property
    def _label(self) -> str | None:
        """For its user turns, where no person is at the other end."""
        source = self.members[0].source
        return (
            "parent" if self.relation == "subagent" else source if source in _UNATTENDED else None
        )

    @cached_property
    def _events(self) -> list[LogEvent]:
        # Before 0.19, calls after a compaction are logged under the old id until the turn ends.
        events = [event for row in self.members for event in self._events_of(row)]
        return sorted(events, key=lambda e: e.wall_time) if len(self.members) > 1 else events

    @cached_property
    def _calls(self) -> CallHistory:
        return CallHistory.of(self._events)

    @cached_property
    def _route(self) -> tuple[str | None, str | None]:
        """The model and provider last used, which after a switch `sessions.model` may not be."""
        for event in reversed(self._events):
            if isinstance(event, ApiCall):
                return event.route
        part = max(_own_parts(self.members[-1:]), key=lambda p: p.last_seen or 0, default=None)
        return (part.model, part.provider) if part else (self.members[-1].model, None)

    def _events_of(self, row: SessionRow) -> list[LogEvent]:
        return self._index.activity.events.get(row.id, [])

    def _rows(self, thread: Thread) -> list[SessionRow]:
        return [self._index.table.rows[session_id] for session_id in thread.session_ids]


def _own_parts(rows: Iterable[SessionRow]) -> list[UsagePart]:
    return [part for row in rows for part in row.own_usage]


def _logged_at(cut: Cut, logged: list[LoggedCompaction]) -> LoggedCompaction | None:
    """The log names no zone, but every zone is a whole number of quarter hours from UTC."""

    def distance_s(compaction: LoggedCompaction) -> float:
        apart = abs(compaction.done.wall_s - (cut.at or 0))
        could_be_zone = apart < WIDEST_OFFSET_S + _SAME_MOMENT_S
        return min(apart % SLOT_S, -apart % SLOT_S) if could_be_zone else apart

    nearest = min(logged, key=distance_s, default=None)
    return nearest if nearest and distance_s(nearest) < _SAME_MOMENT_S else None

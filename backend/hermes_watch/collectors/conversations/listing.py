"""Choosing conversations, and putting them in order."""

from dataclasses import dataclass, replace
from typing import Any

from hermes_watch.collectors.conversations.base import Conversation
from hermes_watch.collectors.conversations.from_hermes import HermesConversation
from hermes_watch.collectors.conversations.from_ink import InkConversation
from hermes_watch.collectors.conversations.library import Library
from hermes_watch.collectors.conversations.summary import ConversationSort, sort_value
from hermes_watch.collectors.session_query import SessionFilter
from hermes_watch.collectors.sessions import SessionRef


@dataclass(frozen=True)
class ConversationFilter:
    sessions: SessionFilter
    """A conversation passes if one of its sessions does."""
    subagents: bool = True
    min_cost_usd: float | None = None
    min_context_tokens: int | None = None

    def apply(self, library: Library) -> list[Conversation]:
        chosen = [*self._from_hermes(library), *filter(self._accepts_ink, library.ink)]
        floors: dict[ConversationSort, float | None] = {
            "cost_usd": self.min_cost_usd,
            "context_tokens": self.min_context_tokens,
        }
        for figure, least in floors.items():
            if least is not None:
                values = ((c, sort_value(c, figure, library)) for c in chosen)
                chosen = [c for c, value in values if value is not None and float(value) >= least]
        return chosen

    def _from_hermes(self, library: Library) -> list[Conversation]:
        # These two describe a conversation as it is now, which is its last session.
        latest = SessionFilter(running=self.sessions.running, archived=self.sessions.archived)
        anywhere = replace(self.sessions, running=None, archived=None)
        chosen: list[Conversation] = []
        for shelf in library.shelves:
            table, threads = shelf.index.table, shelf.index.lineage.threads

            for wanted, members in ((latest, slice(-1, None)), (anywhere, slice(None))):
                if wanted != SessionFilter():
                    refs = [
                        SessionRef(table.rows[i], shelf.profile.name, table, shelf.running.get(i))
                        for thread in threads
                        for i in thread.session_ids[members]
                    ]
                    passed = {shelf.index.lineage.thread_of[r.row.id] for r in wanted.apply(refs)}
                    threads = [thread for thread in threads if thread in passed]
            chosen += [
                HermesConversation(shelf, thread)
                for thread in threads
                if self.subagents or thread.relation != "subagent" or not thread.parent
            ]
        return chosen

    def _accepts_ink(self, conversation: InkConversation) -> bool:
        wanted, facts = self.sessions, conversation.facts()
        text = f"{conversation.id}\n{facts.preview or ''}".casefold()
        return (
            wanted.among is None
            and not wanted.archived
            and wanted.running in (None, facts.evidence is not None)
            and (wanted.source or facts.source) == facts.source
            and (not wanted.model or wanted.model in facts.models)
            and (wanted.since is None or (conversation.last_active_at() or 0) >= wanted.since)
            and (wanted.until is None or (facts.started_at or wanted.until) < wanted.until)
            and all(word in text for word in (wanted.text or "").casefold().split())
        )


def order_key(
    conversation: Conversation, sort: ConversationSort, descending: bool, library: Library
) -> tuple[Any, ...]:
    """Unknown values go last in both directions."""
    value = sort_value(conversation, sort, library)
    return (value is None) != descending, value, conversation.id, conversation.profile or ""

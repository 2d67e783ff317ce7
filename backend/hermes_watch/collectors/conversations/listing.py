"""Choosing conversations or sessions, and putting them in order."""

from collections.abc import Callable, Hashable, Set
from dataclasses import dataclass, replace
from functools import cached_property

from hermes_watch.collectors.conversations.base import Conversation
from hermes_watch.collectors.conversations.from_hermes import HermesConversation, Shelf
from hermes_watch.collectors.conversations.from_ink import InkConversation
from hermes_watch.collectors.conversations.library import Library
from hermes_watch.collectors.conversations.ranking import Key, Ranked, in_order
from hermes_watch.collectors.conversations.summary import ConversationSort, sort_value
from hermes_watch.collectors.sessions import query as session_query
from hermes_watch.collectors.sessions.query import SessionFilter, SessionSort
from hermes_watch.collectors.sessions.table import SessionRef


@dataclass(frozen=True)
class SessionListing:
    wanted: SessionFilter
    sort: SessionSort
    descending: bool

    def key(self, session: SessionRef) -> Key:
        value = session_query.sort_value(session.row, self.sort)
        return (value is None) != self.descending, value, session.row.id, session.profile

    def ranked(self, shelf: Shelf) -> Ranked[SessionRef]:
        def key_of(session_id: str) -> Key | None:
            session = session_id in shelf.index.table.rows and shelf.session(session_id)
            return self.key(session) if session and self.wanted.accepts(session) else None

        if self.wanted.running:
            return Ranked(in_order(shelf.running, key_of), shelf.session)
        return Ranked(_rank(shelf, self, self.wanted, key_of), shelf.session)


@dataclass(frozen=True)
class ConversationListing:
    sessions: SessionFilter
    """A conversation passes if one of its sessions does."""
    subagents: bool = True
    min_cost_usd: float | None = None
    min_context_tokens: int | None = None
    sort: ConversationSort = "last_active_at"
    descending: bool = True

    def key(self, conversation: Conversation, library: Library) -> Key:
        """Unknown values go last in both directions."""
        value = sort_value(conversation, self.sort, library)
        unknown_side = (value is None) != self.descending
        return unknown_side, value, conversation.id, conversation.profile or ""

    def ranked(self, library: Library) -> list[Ranked[Conversation]]:
        ink: dict[str, Conversation] = {
            each.id: each
            for each in library.ink
            if self._accepts_ink(each) and self._reaches_floors(each, library)
        }
        return [
            *(self._from_hermes(shelf, library) for shelf in library.shelves),
            Ranked(in_order(ink, lambda each: self.key(ink[each], library)), ink.__getitem__),
        ]

    def _from_hermes(self, shelf: Shelf, library: Library) -> Ranked[Conversation]:
        thread_of = shelf.index.lineage.thread_of

        def conversation(session_id: str) -> Conversation:
            return HermesConversation(shelf, thread_of[session_id])

        def key_of(session_id: str) -> Key | None:
            thread = thread_of.get(session_id)
            if thread is None or thread.id != session_id:
                return None
            if not self.subagents and thread.relation == "subagent" and thread.parent:
                return None
            for wanted, members in self._session_tests:
                if not any(map(wanted.accepts, map(shelf.session, thread.session_ids[members]))):
                    return None
            found = HermesConversation(shelf, thread)
            return self.key(found, library) if self._reaches_floors(found, library) else None

        if self.sessions.running:
            running = {thread_of[each].id for each in shelf.running}
            return Ranked(in_order(running, key_of), conversation)
        # The gateway notes a prompt's size apart from its session, and a moment later.
        by_context = self.sort in ("context_tokens", "risk") or self.min_context_tokens is not None
        unsettled = {thread_of[each].id for each in shelf.index.table.recent if by_context}
        return Ranked(_rank(shelf, self, self.sessions, key_of, unsettled), conversation)

    @cached_property
    def _session_tests(self) -> list[tuple[SessionFilter, slice]]:
        # These two describe a conversation as it is now, which is its last session.
        latest = SessionFilter(running=self.sessions.running, archived=self.sessions.archived)
        anywhere = replace(self.sessions, running=None, archived=None)
        tests = (latest, slice(-1, None)), (anywhere, slice(None))
        return [(wanted, members) for wanted, members in tests if wanted != SessionFilter()]

    def _reaches_floors(self, conversation: Conversation, library: Library) -> bool:
        def reaches(figure: ConversationSort, least: float) -> bool:
            value = sort_value(conversation, figure, library)
            return value is not None and float(value) >= least

        return (self.min_cost_usd is None or reaches("cost_usd", self.min_cost_usd)) and (
            self.min_context_tokens is None or reaches("context_tokens", self.min_context_tokens)
        )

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


def _rank(
    shelf: Shelf,
    listing: Hashable,
    wanted: SessionFilter,
    key_of: Callable[[str], Key | None],
    unsettled: Set[str] = frozenset(),
) -> list[str]:
    rankings = shelf.index.rankings
    # A turn can stop counting as running with no write.
    query = listing, None if wanted.running is None else frozenset(shelf.running)
    ids = rankings.rank(query, shelf.index.table.rows, key_of, unsettled)
    if shelf.has_failed:
        rankings.kept.forget(query)
    return ids

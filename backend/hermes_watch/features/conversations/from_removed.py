"""A conversation that Hermes has removed: what the ledger noted of it, and its copy, if any."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, cast

from hermes_watch.core.core import Core
from hermes_watch.core.index import Tables
from hermes_watch.core.store import StoreError
from hermes_watch.features.conversations.base import (
    Conversation,
    ConversationInfo,
    Kept,
    Prompts,
    PromptSize,
)
from hermes_watch.features.conversations.folding import SessionRows, fold, label_of_turns
from hermes_watch.features.conversations.from_hermes import ProfileConversations
from hermes_watch.features.conversations.removals import RemovalIndex
from hermes_watch.features.costs import ConversationCosts, KeptSession
from hermes_watch.features.sessions import Relation, SessionIndex, tally, title_of
from hermes_watch.features.transcripts import Copies, CopyStore, SessionFacts
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.transcript import Body, Outline


class ProfileCopies:
    """This is the way to a profile's copies. It must be made before the index is read."""

    def __init__(self, core: Core, profile: Profile) -> None:
        self.profile, self.store = profile, CopyStore(core.state_dir)
        self.exist = bool(self.store.size_bytes)
        self._ledger, self._failure = 0, None
        try:
            self._ledger = core.identities.id_of(profile) if self.exist else 0
        except StoreError as error:
            self._failure = error

    @contextmanager
    def reading(self) -> Iterator[Copies]:
        if self._failure:
            raise self._failure
        with self.store.reading(self._ledger) as copies:
            yield copies


class RemovedConversations:
    """This reads one profile's removed conversations for one request."""

    def __init__(
        self, copies: ProfileCopies, tables: Tables, live: ProfileConversations | None
    ) -> None:
        self.profile, self.copies, self.live = copies.profile, copies, live
        self.index = SessionIndex(tables, self.profile.name)
        self.removals = RemovalIndex(tables, self.profile.name)

    def find(self, session_id: str) -> "RemovedConversation | None":
        gone, left = self.removals.chain_of(session_id)
        if all(each.id != session_id for each in gone):
            return None
        found = RemovedConversation(self, gone, left)
        # While Hermes's database cannot be read, a session that we do not see may still be in it.
        return found if self.live or found.removal or found.kept in ("whole", "partial") else None

    def find_any(self, session_id: str) -> Conversation | None:
        return (self.live and self.live.find(session_id)) or self.find(session_id)

    def sessions_with_subagents(self, conversation: Conversation) -> list[str]:
        """Returns its sessions and those of its subagents at any depth, removed or not."""
        ids: list[str] = []
        pending = [conversation]
        while pending:
            if (each := pending.pop()).id not in ids:
                ids += (own := each.facts().session_ids)
                children = [*each.children(), *map(self.find, self.removals.children(own))]
                pending += [child for child in children if child and child.relation == "subagent"]
        return ids


class RemovedConversation(Conversation):
    origin = "hermes"

    def __init__(
        self, of: RemovedConversations, gone: list[KeptSession], left: list[KeptSession]
    ) -> None:
        self._of, self._members, self._left = of, gone, left
        self._ids, first = [each.id for each in gone], gone[0]
        self.id, self.profile = first.id, of.profile.name
        self.removal = of.removals.removal_of(self._ids)
        self._failure: StoreError | None = None
        self._copies: dict[str, tuple[int, SessionFacts]] = {}
        try:
            if of.copies.exist:
                with of.copies.reading() as copies:
                    found = copies.sessions(self._ids)
                own = ((i, found[i]) for i in self._ids if i in found)
                self._copies = {i: (each.key, each.facts) for i, each in own if each.facts}
        except StoreError as error:
            self._failure = error
        self._facts = [facts for _, facts in self._copies.values()]
        self.kept = self._kept()
        self.times_are_events = all(each.times_are_events for each in self._facts)
        if first.chain_id != first.conversation_id:
            self.relation = "subagent"
        elif self._facts and first.parent_id:
            self.relation = cast(Relation, self._facts[0].relation)

    def _kept(self) -> Kept:
        if not self._copies:
            return "unreadable" if self._failure else "none"
        # A session without messages, such as a continuation that was never used, has no copy.
        lacks = (
            (copy[1].is_cut or (copy[1].last_active_at or 0) < (each.last_active_at or 0))
            if (copy := self._copies.get(each.id))
            else bool(each.activity)
            for each in self._members
        )
        return "partial" if any(lacks) else "whole"

    def last_active_at(self) -> float | None:
        return self._members[-1].last_active_at or self._members[0].last_active_at

    def facts(self) -> ConversationInfo:
        first, last = self._members[0], self._members[-1]
        copy, models = self._facts[-1] if self._facts else None, self._costs(self._ids).models()
        return ConversationInfo(
            title=title_of(self._members),
            preview=self._facts[0].preview if copy else None,
            source=first.source,
            model=models[-1] if models else copy.model if copy else None,
            models=models,
            session_ids=self._ids,
            started_at=first.started_at,
            ended_at=copy.ended_at if copy else None,
            end_reason=copy.end_reason if copy else None,
            cwd=last.place[0] or first.place[0],
            git_branch=copy.git_branch if copy else None,
        )

    def usage(self, with_subagents: bool = False) -> dict[str, Any]:
        ids = self._of.sessions_with_subagents(self) if with_subagents else self._ids
        counted = self._costs(ids).usage(with_subagents)
        if counted is None or (not counted and self._members[0].usage_is_unknown):
            return {}
        return tally(counted, frozenset())

    def parent(self) -> Conversation | None:
        parent_id = self._members[0].parent_id
        return self._of.find_any(parent_id) if parent_id else None

    def children(self) -> list[Conversation]:
        """The part of its own chain that Hermes still has counts as a child, to link to it."""
        ids = [*self._of.removals.children(self._ids), *(each.id for each in self._left[:1])]
        return [each for each in map(self._of.find_any, ids) if each and each.id != self.id]

    def outline(self) -> Outline:
        return self._outline

    @cached_property
    def _outline(self) -> Outline:
        if self._failure:
            raise self._failure
        if not self._copies:
            return Outline([], [], [])
        label = label_of_turns(self.relation, self._members[0].source)
        with self._of.copies.reading() as copies:
            return fold(
                [
                    SessionRows(session_id, facts.started_at, copies.rows(key), label)
                    for session_id, (key, facts) in self._copies.items()
                ]
            )

    def bodies(self, ids: Iterable[int]) -> dict[int, Body]:
        if not (wanted := set(ids)) or not self._copies:
            return {}
        with self._of.copies.reading() as copies:
            found = [copies.bodies(key, wanted) for key, _ in self._copies.values()]
        return {i: body for each in found for i, body in each.items()}

    def prompt_size(self) -> PromptSize | None:
        if not (context := self.outline().context):
            return None
        system_tokens = self._facts[-1].system_prompt_tokens or 0
        return PromptSize(system_tokens + sum(entry.tokens for entry in context), "characters")

    def prompts(self) -> Prompts:
        return Prompts([], [], [None] * len(self.outline().cuts))

    def _costs(self, session_ids: list[str]) -> ConversationCosts:
        return ConversationCosts(self._of.index.tables, self._of.profile.name, session_ids)

"""Choosing sessions or conversations, and putting them in order. Unknown values sort last."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

from hermes_watch.core.core import Core
from hermes_watch.core.index import IN_LIST, as_json
from hermes_watch.core.paging import Key, Paging, Slice
from hermes_watch.features.conversations.base import Conversation
from hermes_watch.features.conversations.context_sizes import USUAL_THRESHOLD
from hermes_watch.features.conversations.from_hermes import HermesConversation, ProfileConversations
from hermes_watch.features.conversations.from_ink import InkConversation
from hermes_watch.features.conversations.from_removed import RemovedConversations
from hermes_watch.features.conversations.query import ConversationQuery
from hermes_watch.features.costs import ledger_figure
from hermes_watch.features.projects import PROJECTS
from hermes_watch.features.sessions import Place, SessionIndex
from hermes_watch.hermes.sessions.row import SessionRow

SessionSort = Literal[
    "last_active_at", "started_at", "title", "source", "model", "message_count", "total_tokens",
    "cost_usd",
]  # fmt: skip
ConversationSort = Literal[
    "last_active_at", "started_at", "title", "source", "model", "total_tokens", "cost_usd",
    "context_tokens", "risk",
]  # fmt: skip
DEFAULT_LIMIT = 100
_TEXT_SORTS = ("title", "source", "model")
_CONTEXT_COLUMNS = {
    "model": "model",
    "context_tokens": "tokens",
    "risk": "CAST(tokens AS REAL) / limit_tokens",
}

Conditions = dict[str, Sequence[object]]
"""This maps each SQL condition to its arguments."""


@dataclass(frozen=True)
class SessionFilter:
    """A field that is None lets everything through."""

    text: str | None = None
    source: str | None = None
    model: str | None = None
    parent_id: str | None = None
    since: float | None = None
    until: float | None = None
    places: Mapping[str, Sequence[Place]] | None = None
    """This holds the folders of one project, by profile."""

    def conditions(self, profile: str) -> Conditions:
        given = {
            "source = ?": self.source or None,
            "parent_id = ?": self.parent_id or None,
            "coalesce(last_active_at, 0) >= ?": self.since,
            "started_at < ?": self.until,
        }
        found: Conditions = {sql: [value] for sql, value in given.items() if value is not None}
        if self.model:
            used = "id IN (SELECT id FROM session_models WHERE profile = ? AND model = ?)"
            found[used] = [profile, self.model]
        if self.places is not None:
            places = [[part or "" for part in place] for place in self.places.get(profile, ())]
            listed = (
                "SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?)"
            )
            found[f"(coalesce(cwd, ''), coalesce(git_repo_root, '')) IN ({listed})"] = [
                as_json(places)
            ]
        if words := (self.text or "").casefold().split():
            found["NOT EXISTS (SELECT 1 FROM json_each(?) WHERE NOT instr(search_text, value))"] = [
                as_json(words)
            ]
        return found


@dataclass(frozen=True)
class ListQuery:
    sessions: SessionFilter
    """A conversation passes if one of its sessions does."""
    running: bool | None = None
    archived: bool | None = None
    sort: SessionSort | ConversationSort = "last_active_at"
    descending: bool = True
    subagents: bool = True
    min_cost_usd: float | None = None
    min_context_tokens: int | None = None

    @property
    def needs_context_sizes(self) -> bool:
        return self.sort in _CONTEXT_COLUMNS or self.min_context_tokens is not None

    def of_sessions(
        self, query: ConversationQuery, paging: Paging
    ) -> Slice[tuple[ProfileConversations, SessionRow]]:
        keys: list[Key] = []
        total, by_name = 0, {each.profile.name: each for each in query.profiles}
        for name, own in by_name.items():
            conditions = self.sessions.conditions(name) | self._state(own.running)
            found, count = self._select(own, "sessions", self._column, conditions, paging)
            keys, total = keys + found, total + count
        page = paging.cut(keys, tuple, self.descending, DEFAULT_LIMIT)
        rows = page.map(lambda key: (own := by_name[key[3]], own.index.rows([key[2]])[key[2]]))
        return replace(rows, total=total)

    def of_conversations(self, query: ConversationQuery, paging: Paging) -> Slice[Conversation]:
        ink = {each.id: each for each in query.ink if self._accepts_ink(each)}
        keys, total = list(map(self._key_of_ink, ink.values())), len(ink)
        by_name = {each.profile.name: each for each in query.profiles}
        column = _context(self.sort) if self.sort in _CONTEXT_COLUMNS else self._column
        if self.sort in ("cost_usd", "total_tokens"):
            column = ledger_figure(self.sort, "conversations")
        for own in by_name.values():
            found, count = self._select(own, "conversations", column, self._conditions(own), paging)
            keys, total = keys + found, total + count

        page = paging.cut(keys, tuple, self.descending, DEFAULT_LIMIT)
        shown: dict[Key, Conversation] = {(each.id, ""): each for each in ink.values()}
        for name, own in by_name.items():
            rows = own.index.conversations(key[2] for key in page.items if key[3] == name)
            shown |= {(row.id, name): HermesConversation(own, row) for row in rows}
        return replace(page.map(lambda key: shown[key[2:]]), total=total)

    def of_removed(self, query: ConversationQuery, paging: Paging) -> Slice[Conversation]:
        """A removed conversation is not running, is not archived, and has no prompt."""
        if self.running or self.archived or self.min_context_tokens is not None:
            return Slice([], 0, None)
        keys: list[Key] = []
        total, by_name = 0, {each.profile.name: each for each in query.removed}
        table = "removed_conversations"
        column = "NULL" if self.sort in ("context_tokens", "risk") else self._column
        if self.sort in ("cost_usd", "total_tokens"):
            column = ledger_figure(self.sort, table)
        for name, own in by_name.items():
            conditions = replace(self.sessions, model=None).conditions(name)
            if model := self.sessions.model:
                conditions["? IN (SELECT value FROM json_each(models))"] = [model]
            if not self.subagents:
                conditions["NOT is_subagent"] = []
            if self.min_cost_usd is not None:
                conditions[f"{ledger_figure('cost_usd', table)} >= ?"] = [self.min_cost_usd]
            found, count = self._select(own, table, column, conditions, paging)
            keys, total = keys + found, total + count
        page = paging.cut(keys, tuple, self.descending, DEFAULT_LIMIT)
        items = filter(None, (by_name[key[3]].find(key[2]) for key in page.items))
        return Slice(list(items), total, page.next)

    @property
    def _column(self) -> str:
        return "sort_title" if self.sort == "title" else self.sort

    def _select(
        self,
        own: ProfileConversations | RemovedConversations,
        table: str,
        column: str,
        conditions: Conditions,
        paging: Paging,
    ) -> tuple[list[Key], int]:
        """Returns the keys that can be on the page, and the number of rows on all pages."""
        blank = "''" if self.sort in _TEXT_SORTS else "0"
        side = f"{column} IS {'NOT NULL' if self.descending else 'NULL'}"
        key = side, f"coalesce({column}, {blank})", "id", "profile"
        where = " AND ".join(["profile = ?", *conditions])
        arguments = [own.profile.name, *chain.from_iterable(conditions.values())]
        tables = own.index.tables
        # The plus makes SQLite walk the index that has this order, and stop after a page.
        is_in_order = self.sort == "last_active_at" and self.descending and not self.running
        rest = f"FROM {table} WHERE {'+' * is_in_order}{where}"
        keys = paging.keys_from(tables, key, rest, arguments, self.descending, DEFAULT_LIMIT)
        return keys, tables.value(f"SELECT count(*) FROM {table} WHERE {where}", *arguments)

    def _state(self, running_ids: Iterable[str]) -> Conditions:
        found: Conditions = {} if self.archived is None else {"archived = ?": [self.archived]}
        if self.running is not None:
            found[f"id {'' if self.running else 'NOT'} {IN_LIST}"] = [as_json([*running_ids])]
        return found

    def _conditions(self, own: ProfileConversations) -> Conditions:
        found = self._state(own.running_conversations())
        if tests := self.sessions.conditions(own.profile.name):
            passing = (
                f"SELECT conversation_id FROM sessions WHERE profile = ? AND {' AND '.join(tests)}"
            )
            found[f"id IN ({passing})"] = [own.profile.name, *chain.from_iterable(tests.values())]
        if not self.subagents:
            found["(relation != 'subagent' OR parent_id IS NULL)"] = []
        if self.min_cost_usd is not None:
            found[f"{ledger_figure('cost_usd', 'conversations')} >= ?"] = [self.min_cost_usd]
        if (least := self.min_context_tokens) is not None:
            found[f"{_context('context_tokens')} >= ?"] = [max(min(least, 2**62), 0)]
        return found

    def _accepts_ink(self, conversation: InkConversation) -> bool:
        wanted, facts = self.sessions, conversation.facts()
        text = f"{conversation.id}\n{facts.preview or ''}".casefold()
        size, least = conversation.prompt_size(), self.min_context_tokens
        return (
            # An Ink transcript has no project and no price, and is never archived.
            (wanted.places, self.min_cost_usd) == (None, None)
            and not self.archived
            and self.running in (None, facts.evidence is not None)
            and (wanted.source or facts.source) == facts.source
            and (not wanted.model or wanted.model in facts.models)
            and (wanted.since is None or (conversation.last_active_at() or 0) >= wanted.since)
            and (wanted.until is None or (facts.started_at or wanted.until) < wanted.until)
            and all(word in text for word in (wanted.text or "").casefold().split())
            and (least is None or (size is not None and size.tokens >= least))
        )

    def _key_of_ink(self, conversation: InkConversation) -> Key:
        facts, size = conversation.facts(), conversation.prompt_size()
        value = {
            "last_active_at": conversation.last_active_at(),
            "started_at": facts.started_at,
            "title": (facts.preview or "").casefold() or None,
            "source": facts.source,
            "model": facts.model,
            "total_tokens": conversation.usage().get("total_tokens"),
            "context_tokens": size and size.tokens,
            "risk": size and size.tokens / USUAL_THRESHOLD,
        }.get(self.sort)
        blank = "" if self.sort in _TEXT_SORTS else 0
        return int((value is None) != self.descending), value or blank, conversation.id, ""


def _context(figure: str) -> str:
    same = "profile = conversations.profile AND id = conversations.id"
    return f"(SELECT {_CONTEXT_COLUMNS[figure]} FROM contexts WHERE {same})"


def places_of(
    project: str | None, core: Core, profile: str | None
) -> dict[str, list[Place]] | None:
    """Returns, by profile, the folders that sessions of this project worked in."""
    if not project:
        return None
    workspaces = (each for own in core.gather(PROJECTS, profile).values for each in own)
    return {each.profile: list(each.use) for each in workspaces if each.id == project}


def conversations_in(index: SessionIndex, places: Mapping[str, Sequence[Place]]) -> list[str]:
    """Returns the conversations that worked in these folders, with their subagents."""
    tests = SessionFilter(places=places).conditions(index.profile)
    there = f"SELECT conversation_id FROM sessions WHERE profile = ?1 AND {' AND '.join(tests)}"
    return index.tables.column(
        f"WITH there AS ({there}) SELECT id FROM conversations "
        "WHERE profile = ?1 AND (id IN there OR owner_id IN there)",
        *(index.profile, *chain.from_iterable(tests.values())),
    )

"""Chooses rows of activity, and presents them."""

from dataclasses import dataclass, replace
from functools import cache, partial

from pydantic import Field

from hermes_watch.core.index import IN_LIST, as_json
from hermes_watch.core.lists import period_conditions
from hermes_watch.core.model import Time, time_of
from hermes_watch.core.paging import Paging, Slice
from hermes_watch.features.activity.tables import (
    ACTIVITY_LIST,
    ActivityIndex,
    ActivityRow,
    ActivityStatus,
)
from hermes_watch.features.conversations import (
    ConversationQuery,
    InConversation,
    ProfileConversations,
    conversations_in,
    in_conversation,
)
from hermes_watch.features.sessions import Place
from hermes_watch.hermes.messages.tool_messages import Approval
from hermes_watch.hermes.messages.tool_targets import ActivityKind


class Activity(InConversation):
    id: str
    kind: ActivityKind
    tool: str | None = Field(description="Null for a reply that the gateway delivered.")
    target: str | None = Field(description="The command, path, URL, query or recipient.")
    status: ActivityStatus = Field(description="`unknown` is for a call that has no result.")
    error: str | None
    approval: Approval | None = Field(description="Null unless the user was asked.")
    at: Time | None
    message_id: int | None = Field(description="The message that holds the call.")
    call_index: int | None = Field(description="Its place in that message's `tool_calls`, from 0.")


@dataclass(frozen=True)
class ActivityFilter:
    kind: ActivityKind | None
    status: ActivityStatus | None
    text: str | None
    conversation: str | None
    places: dict[str, list[Place]] | None
    since: float | None
    until: float | None

    def page(self, query: ConversationQuery, paging: Paging) -> Slice[Activity]:
        if not query.profiles:
            return Slice([], 0, None)
        tables, names = query.profiles[0].index.tables, [own.profile.name for own in query.profiles]
        counted: dict[str, list[object]] = {f"profile {IN_LIST}": [as_json(names)]}
        others = {**period_conditions("at", self.since, self.until), **self._of_text()}
        if self.kind:
            counted["kind = ?"] = [self.kind]
        index = "activity_by_time"
        if self.status in ("running", "unknown"):
            running = [each for own in query.profiles for each in own.running_conversations()]
            is_running = f"(status = 'running' OR (is_awaited AND conversation_id {IN_LIST}))"
            counted["status IN ('running', 'unknown')"] = []
            others[f"{is_running} = ?"] = [as_json(running), self.status == "running"]
        elif self.status:
            counted["status = ?"] = [self.status]
        if self.status and self.status != "ok":
            index, counted["status != 'ok'"] = "activity_not_ok", []
        if (conversations := self._conversations(query)) is not None:
            index, others[f"conversation_id {IN_LIST}"] = (
                "activity_by_conversation",
                [as_json(conversations)],
            )
        ids = ACTIVITY_LIST.ids(tables, paging, {**counted, **others}, index, "at")
        found = {each.id: each for own in query.profiles for each in presented(own, ids.items)}
        return replace(
            ids.map(found.__getitem__), total=ACTIVITY_LIST.count(tables, counted, others, index)
        )

    def _of_text(self) -> dict[str, list[object]]:
        """SQLite's LIKE ignores the case of ASCII letters, and is quicker than folding each row."""
        words = (
            (self.text or "").replace("\\", "\\\\").replace("%", r"\%").replace("_", r"\_").split()
        )
        has_word = " OR ".join(
            f"{column} LIKE ? ESCAPE '\\'" for column in ("target", "tool", "error")
        )
        test = " AND ".join(f"({has_word})" for _ in words)
        return {test: [f"%{word}%" for word in words for _ in range(3)]} if words else {}

    def _conversations(self, query: ConversationQuery) -> list[str] | None:
        chosen = None
        if self.places is not None:
            chosen = [
                each for own in query.profiles for each in conversations_in(own.index, self.places)
            ]
        if self.conversation:
            rows = (
                (own.index, own.index.conversation_of(self.conversation)) for own in query.profiles
            )
            family = [each.id for index, row in rows if row for each in index.with_subagents(row)]
            chosen = [each for each in family if chosen is None or each in chosen]
        return chosen


def presented(own: ProfileConversations, ids: list[str]) -> list[Activity]:
    label = cache(partial(in_conversation, own.index))

    def present(row: ActivityRow) -> Activity:
        is_running = row.is_awaited and row.conversation_id in own.running_conversations()
        return Activity(
            **label(row.conversation_id),
            id=row.id,
            kind=row.kind,
            tool=row.tool,
            target=row.target,
            status="running" if is_running else row.status,
            error=row.error,
            approval=row.approval,
            at=time_of(row.at or None),
            message_id=row.message_id,
            call_index=None if row.position < 0 else row.number,
        )

    return list(map(present, ActivityIndex(own.index.tables, own.profile.name).rows(ids)))

"""Finding the conversation that a route names."""

from typing import Annotated

from fastapi import HTTPException, Path

from hermes_watch.collectors.conversations.base import Conversation
from hermes_watch.collectors.conversations.library import Library

ConversationId = Annotated[str, Path(description="The id of any of its sessions.")]


def find(library: Library, conversation_id: str) -> Conversation:
    if conversation := library.find(conversation_id):
        return conversation
    damaged = [p.source for p in library.problems if p.kind not in ("missing", "unknown_version")]
    unread = f" But {damaged[0]} could not be read." if damaged else ""
    raise HTTPException(404, f"There is no such conversation.{unread}")

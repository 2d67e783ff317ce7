"""What a row of another list says of the conversation that it belongs to."""

from typing import Any

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.features.sessions import SessionIndex, title_of
from hermes_watch.hermes.cron.sessions import job_name_in_title


class InConversation(Model):
    profile: str
    conversation_id: str | None
    title: str | None = Field(None, description="The conversation's, or else its first words.")
    source: str | None = Field(None, description="Where it was asked, such as `cli` or `cron`.")
    asked_by: str | None = Field(None, description="The person, the chat or the cron job.")
    parent_id: str | None = Field(None, description="For a subagent, the conversation above it.")


def in_conversation(index: SessionIndex, conversation_id: str | None) -> dict[str, Any]:
    """Returns the fields of an InConversation. A subagent works for whoever asked its owner."""
    fields = {"profile": index.profile, "conversation_id": conversation_id}
    if not conversation_id or not (conversation := index.conversation_of(conversation_id)):
        return fields
    rows = index.rows([*conversation.session_ids, conversation.owner_id])
    members = [rows[each] for each in conversation.session_ids]
    owner = rows.get(conversation.owner_id, members[0])
    job = job_name_in_title(owner.title) if owner.source == "cron" else None
    return fields | {
        "title": title_of(members) or members[0].preview,
        "source": owner.source,
        "asked_by": job or owner.display_name,
        "parent_id": conversation.parent_id if conversation.relation == "subagent" else None,
    }

"""Conversations from either source: their transcripts, their context, and search."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.conversations import routes, search, transcript_routes
from hermes_watch.features.conversations.base import Conversation
from hermes_watch.features.conversations.checks import CHECK_CONVERSATIONS
from hermes_watch.features.conversations.collector import (
    CATALOGUES,
    CONVERSATIONS,
    MIRRORED_SIZES,
    WITHOUT_LOGS,
)
from hermes_watch.features.conversations.context_sizes import CONTEXT_SIZES, CONTEXT_TABLES
from hermes_watch.features.conversations.fixed_prompt import FixedPart, FixedPrompt
from hermes_watch.features.conversations.from_hermes import ProfileConversations
from hermes_watch.features.conversations.from_ink import INK
from hermes_watch.features.conversations.labels import InConversation, in_conversation
from hermes_watch.features.conversations.listing import conversations_in, places_of
from hermes_watch.features.conversations.query import ConversationQuery, querying_conversations
from hermes_watch.features.conversations.removals import (
    DATE_REMOVED_SESSIONS,
    REMOVAL_FACTS,
    REMOVAL_TABLES,
    REMOVALS,
)
from hermes_watch.features.conversations.running import NAMED_WITHIN_S, id_wall_s, logs_of

__all__ = [
    "CONVERSATIONS",
    "FEATURE",
    "NAMED_WITHIN_S",
    "REMOVALS",
    "Conversation",
    "ConversationQuery",
    "FixedPart",
    "FixedPrompt",
    "InConversation",
    "ProfileConversations",
    "conversations_in",
    "id_wall_s",
    "in_conversation",
    "logs_of",
    "places_of",
    "querying_conversations",
]

FEATURE = Feature(
    "conversations",
    collectors=[
        CATALOGUES,
        MIRRORED_SIZES,
        WITHOUT_LOGS,
        CONVERSATIONS,
        INK,
        CONTEXT_SIZES,
        REMOVALS,
    ],
    # Transcripts come before conversations, since a conversation's id can hold a slash.
    routers=[routes.session_router, transcript_routes.router, routes.router, search.router],
    checks=[CHECK_CONVERSATIONS],
    jobs=[DATE_REMOVED_SESSIONS],
    tables=CONTEXT_TABLES + REMOVAL_TABLES,
    searched=["removed_conversations.search_text", "removed_conversations.sort_title"],
    facts=[REMOVAL_FACTS],
    pages=["conversations", "search"],
)

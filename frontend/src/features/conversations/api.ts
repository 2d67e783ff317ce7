import type { Refresh } from "../../api/client";
import { route } from "../../api/route";
import type { Schemas } from "../../api/types";

export type Conversation = Schemas["ConversationSummary"];
export type Message = Schemas["Message"];
export type ToolCall = Schemas["ToolCall"];
export type View = "history" | "context";

/** A conversation is named by its id and its profile, because two profiles can use one id. */
export type Address = { id: string; profile: string | null | undefined };

/** The API refuses to search for a longer text than this. */
export const MAX_QUERY_CHARS = 200;

/** Adapts a route under one conversation, so that it takes the conversation's address. */
function byAddress<Q extends { profile?: string | null }, T>(
  toRequest: (id: string, query: Q) => T,
) {
  return ({ id, profile }: Address, query?: Q) => toRequest(id, { profile, ...query } as Q);
}

// Whether a conversation is running also changes with the clock.
const refresh: Refresh = { topic: "conversations", everyMs: 15_000 };

const message = route(refresh, "/api/conversations/{conversation_id}/messages/{message_id}");

export const conversationsApi = {
  list: route(refresh, "/api/conversations"),
  one: byAddress(route(refresh, "/api/conversations/{conversation_id}")),
  messages: byAddress(route(refresh, "/api/conversations/{conversation_id}/messages")),
  context: byAddress(route(refresh, "/api/conversations/{conversation_id}/context")),
  prompt: byAddress(route(refresh, "/api/conversations/{conversation_id}/prompt")),
  preview: byAddress(route(refresh, "/api/conversations/{conversation_id}/preview")),
  export: byAddress(route(refresh, "/api/conversations/{conversation_id}/export")),
  message: ({ id, profile }: Address, messageId: number, view: View) =>
    message(id, messageId, { profile, view }),
  kept: route(refresh, "/api/transcripts"),
  search: route(refresh, "/api/search"),
};

import { type Query, request } from "./client";
import type { Schemas } from "./types";

export type Conversation = Schemas["ConversationSummary"];
export type Message = Schemas["Message"];
export type ToolCall = Schemas["ToolCall"];
export type View = "history" | "context";

/** What names a conversation: two profiles can use one id. */
export type Address = { id: string; profile: string | null | undefined };

/** The longest text that the API searches for. */
export const MAX_QUERY_CHARS = 200;

function within<T>({ id, profile }: Address, path: (string | number)[], query?: Query) {
  return request<T>("conversations", ["conversations", id, ...path], { profile, ...query });
}

export const conversationApi = {
  list: (query: Query) =>
    request<Schemas["ConversationPage"]>("conversations", ["conversations"], query),
  one: (of: Address) => within<Schemas["ConversationDetail"]>(of, []),
  messages: (of: Address, query: Query) => within<Schemas["MessagePage"]>(of, ["messages"], query),
  message: (of: Address, id: number, view: View) => within<Message>(of, ["messages", id], { view }),
  context: (of: Address) => within<Schemas["ContextPage"]>(of, ["context"]),
  preview: (of: Address, query: Query) => within<Schemas["Preview"]>(of, ["preview"], query),
  export: (of: Address, query: Query) => within<unknown>(of, ["export"], query),
  search: (query: Query) => request<Schemas["SearchPage"]>("conversations", ["search"], query),
};

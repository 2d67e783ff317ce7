import { type Query, queryString, type Request } from "./client";
import type { Schemas } from "./types";

export type Conversation = Schemas["ConversationSummary"];
export type Message = Schemas["Message"];
export type ToolCall = Schemas["ToolCall"];
export type View = "history" | "context";

/** What names a conversation: two profiles can use one id. */
export type Address = { id: string; profile: string | null | undefined };

function under<T>(route: string, query: Query): Request<T> {
  return { topic: "conversations", url: `api/${route}${queryString(query)}` };
}

function within<T>({ id, profile }: Address, part: string, query: Query = {}): Request<T> {
  return under(`conversations/${encodeURIComponent(id)}${part}`, { profile, ...query });
}

export const conversationApi = {
  list: (query: Query) => under<Schemas["ConversationPage"]>("conversations", query),
  one: (of: Address) => within<Schemas["ConversationDetail"]>(of, ""),
  messages: (of: Address, query: Query) => within<Schemas["MessagePage"]>(of, "/messages", query),
  message: (of: Address, id: number, view: View) =>
    within<Message>(of, `/messages/${id}`, { view }),
  context: (of: Address) => within<Schemas["ContextPage"]>(of, "/context"),
  preview: (of: Address, query: Query) => within<Schemas["Preview"]>(of, "/preview", query),
  export: (of: Address, query: Query) => within<unknown>(of, "/export", query),
  search: (query: Query) => under<Schemas["SearchPage"]>("search", query),
};

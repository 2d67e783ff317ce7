import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";
import { m } from "./messages";
import { useConversationMatches } from "./search/useConversationMatches";

export { MAX_QUERY_CHARS } from "./api";
export { useConversationHref } from "./conversationParts";
export { Now, nowRequests } from "./Now";
export { SearchBox } from "./search/SearchBox";
export { MATCHES_PER_GROUP, useMatchGroups } from "./search/useMatchGroups";
export { useMessageMatches } from "./search/useMessageMatches";

export const conversations = {
  sections: [
    {
      path: "conversations",
      title: m.conversations.title,
      List: lazyPage("Conversations", () => import("./Conversations")),
      Item: lazyPage("Conversation", () => import("./Conversation")),
      hasRange: true,
      showsInk: true,
    },
    { path: "search", List: lazyPage("Search", () => import("./search/Search")), showsInk: true },
  ],
  findings: findingWordings,
  search: { title: m.conversations.title, order: 1, useMatches: useConversationMatches },
} satisfies Feature;

import { useApi } from "../../../api/useApi";
import type { Matches } from "../../../feature";
import { useHref, useProfile } from "../../../url";
import { conversationsApi } from "../api";
import { conversationName, useConversationHref } from "../conversationParts";
import { MATCHES_PER_GROUP } from "./useMatchGroups";

/** The server searches the titles, because there can be too many conversations to fetch. */
export function useConversationMatches(words: string[]): Matches {
  const [profile, href, conversationHref] = [useProfile(), useHref(), useConversationHref()];
  const q = words.join(" ");
  const page = useApi(conversationsApi.list({ profile, q, limit: MATCHES_PER_GROUP })).data;
  return {
    matches: (page?.items ?? []).map((conversation) => ({
      text: conversationName(conversation),
      href: conversationHref(conversation),
      profile: conversation.profile,
    })),
    total: page?.total ?? 0,
    href: href("/conversations", { q, range: null }),
  };
}

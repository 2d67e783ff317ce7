import { useApi } from "../../../api/useApi";
import type { Match } from "../../../feature";
import { holdsAll } from "../../../searchWords";
import { useProfile } from "../../../url";
import { conversationsApi } from "../api";
import { useConversationHref } from "../conversationParts";
import { m } from "../messages";
import { MATCHES_PER_GROUP } from "./useMatchGroups";

/** A search that no index serves can take half a second, so it is repeated no sooner than this. */
export const SEARCH_REST_MS = 2000;

/** Returns the first few messages that hold the words, for the palette. */
export function useMessageMatches(words: string[]): { title: string; matches: Match[] } {
  const [href, q] = [useConversationHref(), words.join(" ")];
  const request = conversationsApi.search({ q, profile: useProfile(), limit: MATCHES_PER_GROUP });
  const hits = useApi(q ? request : undefined, SEARCH_REST_MS).data?.items ?? [];
  const matches = hits
    // The answer can still be for the words of a moment ago.
    .filter(({ snippet }) => words.some((word) => holdsAll(snippet, [word])))
    .map(({ conversation_id: id, profile, message_id: message, snippet }) => ({
      text: snippet,
      href: href({ id, profile }, { message }),
      profile,
    }));
  return { title: m.conversations.messages, matches };
}

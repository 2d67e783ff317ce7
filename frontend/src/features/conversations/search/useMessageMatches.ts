import { useApi } from "../../../api/useApi";
import type { Match } from "../../../feature";
import { holdsAny, queryOf } from "../../../searchWords";
import { useProfile } from "../../../url";
import { conversationsApi } from "../api";
import { m } from "../messages";
import { SEARCH_REST_MS, useHitHref } from "./useHits";
import { MATCHES_PER_GROUP } from "./useMatchGroups";

/** Returns the first few messages that hold the words, for the palette. */
export function useMessageMatches(words: string[]): { title: string; matches: Match[] } {
  const q = queryOf(words);
  const href = useHitHref(q);
  const request = conversationsApi.search({
    q,
    profile: useProfile(),
    limit: MATCHES_PER_GROUP,
    quick: true,
  });
  const hits = useApi(q ? request : undefined, SEARCH_REST_MS).data?.items ?? [];
  const matches = hits
    // The answer can still be for the words of a moment ago.
    .filter(({ snippet }) => holdsAny(snippet, words))
    .map((hit) => ({ text: hit.snippet, href: href(hit), profile: hit.profile }));
  return { title: m.conversations.messages, matches };
}

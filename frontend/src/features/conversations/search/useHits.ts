import { useEffect, useState } from "react";
import useSWRInfinite from "swr/infinite";
import { fetchJson } from "../../../api/client";
import type { Schemas } from "../../../api/types";
import { type Answer, useApi } from "../../../api/useApi";
import { conversationsApi } from "../api";
import { useConversationHref } from "../conversationParts";

type Hit = Schemas["Hit"];
type SearchPage = Schemas["SearchPage"];
type Query = Parameters<typeof conversationsApi.search>[0];

/** A search can scan the database, so it is repeated no sooner than this. */
export const SEARCH_REST_MS = 2000;
const PAGE_SIZE = 20;
const ONCE = { revalidateFirstPage: false, revalidateOnFocus: false, revalidateOnMount: true };

export const keyOf = (hit: Hit) => `${hit.profile}/${hit.conversation_id}/${hit.message_id}`;

/** Makes links that open a hit with the words of `q` marked. */
export function useHitHref(q: string): (hit: Hit) => string {
  const href = useConversationHref();
  return ({ conversation_id: id, profile, message_id: message, call_index: call }) =>
    href({ id, profile }, { message, call, q });
}

/** Gives the quick first answer, which stays live, and then looks further until a page is full. */
export function useHits(query: Query): Answer<SearchPage> & { isLooking: boolean } {
  const { data: first, error } = useApi(
    conversationsApi.search({ ...query, quick: true }),
    SEARCH_REST_MS,
  );
  const isShort = Boolean(first?.next) && (first?.items.length ?? 0) < PAGE_SIZE;
  // Each fresh answer stops at another place, and must not start the long search again.
  const [start, setStart] = useState<SearchPage>();
  if (isShort && !start) setStart(first);
  const urlAfter = (_: number, previous: SearchPage | null) => {
    const cursor = (previous ?? start)?.next;
    return cursor ? conversationsApi.search({ ...query, cursor }).url : null;
  };
  const further = useSWRInfinite<SearchPage, Error>(urlAfter, fetchJson, ONCE);
  const pages = first && start && isShort ? [first, start, ...(further.data ?? [])] : [];
  const items = [
    ...new Map(pages.flatMap((page) => page.items).map((hit) => [keyOf(hit), hit])).values(),
  ];
  const last = pages.at(-1);
  const isLooking = Boolean(last?.next) && items.length < PAGE_SIZE && !further.error;
  const { setSize } = further;
  const loaded = further.data?.length ?? 0;
  useEffect(() => {
    if (isLooking && loaded) setSize(loaded + 1);
  }, [isLooking, loaded, setSize]);
  if (!first || !last) return { data: first, error, isLooking: false };
  items.sort((a, b) => (b.created_at ?? "").localeCompare(a.created_at ?? ""));
  const problems = last.problems.length && last !== start ? last.problems : first.problems;
  const data = { ...last, items, total: Math.max(last.total, items.length), problems };
  return { data, error, isLooking };
}

import { useApi } from "../../api/useApi";
import type { Matches } from "../../feature";
import { matchesAmong } from "../../searchWords";
import { useHref, useProfile } from "../../url";
import { memoryApi } from "./api";

export function useMemoryMatches(words: string[]): Matches {
  const href = useHref()("/memory");
  const stores = useApi(memoryApi.list({ profile: useProfile() })).data?.items ?? [];
  const all = stores.flatMap(({ entries, profile }) =>
    entries.map((text) => ({ text, profile, href })),
  );
  return matchesAmong(all, words, href);
}

import type { Matches } from "../../../feature";
import { useFeatures } from "../../../feature";

export const MATCHES_PER_GROUP = 5;

/** Returns the matches outside the transcripts, in one group for each feature that has a search. */
export function useMatchGroups(words: string[]): (Matches & { title: string })[] {
  const sources = useFeatures().flatMap(({ search }) => search ?? []);
  return (
    sources
      .sort((a, b) => a.order - b.order)
      // biome-ignore lint/correctness/useHookAtTopLevel: the list of features never changes.
      .map(({ title, useMatches }) => ({ title, ...useMatches(words) }))
  );
}

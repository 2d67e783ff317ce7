import { useApi } from "../../api/useApi";
import type { Matches } from "../../feature";
import { dotted } from "../../format";
import { matchesAmong } from "../../searchWords";
import { useHref, useProfile } from "../../url";
import { projectsApi } from "./api";

export function useProjectMatches(words: string[]): Matches {
  const href = useHref()("/projects");
  const projects = useApi(projectsApi.list({ profile: useProfile() })).data?.items ?? [];
  const all = projects.map(({ name, paths, profile }) => ({
    text: dotted([name, ...paths]),
    profile,
    href,
  }));
  return matchesAmong(all, words, href);
}

import { useApi } from "../../api/useApi";
import type { Matches } from "../../feature";
import { dotted } from "../../format";
import { matchesAmong } from "../../searchWords";
import { useHref, useItemHref, useProfile } from "../../url";
import { cronApi } from "./api";

export function useJobMatches(words: string[]): Matches {
  const [href, jobHref] = [useHref(), useItemHref("cron")];
  const jobs = useApi(cronApi.jobs({ profile: useProfile() })).data?.items ?? [];
  const all = jobs.map((job) => ({
    text: dotted([job.name, job.last_error]),
    profile: job.profile,
    href: jobHref(job),
  }));
  return matchesAmong(all, words, href("/cron"));
}

import { useApi } from "../../api/useApi";
import type { Matches } from "../../feature";
import { dotted } from "../../format";
import { matchesAmong } from "../../searchWords";
import { useHref, useItemHref, useProfile } from "../../url";
import { skillsApi } from "./api";

export function useSkillMatches(words: string[]): Matches {
  const [href, skillHref] = [useHref(), useItemHref("skills")];
  const skills = useApi(skillsApi.list({ profile: useProfile() })).data?.items ?? [];
  const all = skills.map((skill) => ({
    text: dotted([skill.name, skill.description]),
    profile: skill.profile,
    href: skillHref(skill),
  }));
  return matchesAmong(all, words, href("/skills"));
}

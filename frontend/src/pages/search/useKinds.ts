// Matches outside the transcripts. These lists are short, so they are searched here.

import { conversationApi } from "../../api/conversations";
import { api } from "../../api/routes";
import { useApi } from "../../api/useApi";
import { conversationName } from "../../components/conversationParts";
import { m } from "../../messages";
import { itemPath, useHref, useProfile } from "../../url";
import { holdsAll } from "./words";

export const MOST_OF_A_KIND = 5;

export interface Match {
  text: string;
  href: string;
  profile: string | null;
}

interface Kind {
  title: string;
  matches: Match[];
  total: number;
  href: string;
}

export function useKinds(words: string[]): Kind[] {
  const [profile, href] = [useProfile(), useHref()];
  const q = words.join(" ");
  const titled = useApi(conversationApi.list({ profile, q, limit: MOST_OF_A_KIND })).data;
  const stores = useApi(api.memory({ profile })).data?.items ?? [];
  const skills = useApi(api.skills({ profile })).data?.items ?? [];
  const jobs = useApi(api.cron({ profile })).data?.items ?? [];
  const projects = useApi(api.projects({ profile })).data?.items ?? [];
  const item = (
    section: string,
    of: { id: string | null; profile: string | null },
    text: string,
  ) => ({
    text,
    profile: of.profile,
    href: href(itemPath(section, of.id ?? ""), { of: of.profile }),
  });
  const joined = (...parts: (string | null)[]) => parts.filter(Boolean).join(" · ");
  const kind = (title: string, path: string, all: Match[]): Kind => {
    const matches = all.filter(({ text }) => holdsAll(text, words));
    return { title, matches, total: matches.length, href: href(path) };
  };
  return [
    {
      title: m.sessions.title,
      matches: (titled?.items ?? []).map((c) => item("conversations", c, conversationName(c))),
      total: titled?.total ?? 0,
      href: href("/conversations", { q, range: null }),
    },
    kind(
      m.memory.title,
      "/memory",
      stores.flatMap(({ entries, profile }) =>
        entries.map((text) => ({ text, profile, href: href("/memory") })),
      ),
    ),
    kind(
      m.skills.title,
      "/skills",
      skills.map((skill) => item("skills", skill, joined(skill.name, skill.description))),
    ),
    kind(
      m.cron.title,
      "/cron",
      jobs.map((job) => item("cron", job, joined(job.name, job.last_error))),
    ),
    kind(
      m.projects.title,
      "/projects",
      projects.map(({ name, paths, profile }) => ({
        text: joined(name, ...paths),
        profile,
        href: href("/projects"),
      })),
    ),
  ];
}

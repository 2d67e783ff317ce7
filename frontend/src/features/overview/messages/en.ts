import { plural } from "../../../messages/plural";

export const en = {
  overview: {
    title: "Overview",
    recent: "Since yesterday",
    quiet: "Nothing has happened since yesterday.",
    timeline: "Timeline",
    watchedSince: (when: string) => `Watching began on ${when}, so earlier events may be missing.`,
    sessionsActive: (n: number) => `${plural(n, "session")} active`,
    spent: (cost: string, tokens: string) => `${tokens} tokens, ${cost}`,
    memoryChanged: (file: string, entries: number) =>
      `${file} changed, and holds ${plural(entries, "entry", "entries")}`,
    moreChanges: (n: number) => `and ${plural(n, "more change")}`,
    skillsUsed: "Skills used",
    skillsChanged: "Skills added or edited",
    projectsActive: "Projects worked in",
  },
};

import { plural } from "./plural";

export const memory = {
  title: "Memory",
  lead: "What the agent carries into every conversation.",
  files: { memory: "MEMORY.md", user: "USER.md" },
  about: { memory: "Its own notes", user: "What it knows about you" },
  fill: (chars: string, limit: string) => `${chars} of ${limit} characters`,
  entries: (n: number) => plural(n, "entry", "entries"),
  changed: "changed",
  empty: "Empty. Entries appear when the agent uses its memory tool.",
  off: "Switched off",
  nearlyFull: "Nearly full",
  overLimit: "Over the limit",
  provider: (name: string) => `More is kept by ${name}, which is not shown here.`,
  soul: "SOUL.md",
  soulAbout: "Its personality",
  characters: (n: number) => plural(n, "character"),
};

import { plural } from "../../../messages/plural";

export const en = {
  memory: {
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
  },
  findings: {
    memory_full: {
      text: (file: string, fill: string, chars: string, limit: string) =>
        `${file} is ${fill} full: ${chars} of ${limit} characters.`,
      fix: "Ask the agent to consolidate it, or raise the limit.",
      group: (n: number) => `${n} memory stores are nearly full.`,
    },
  },
};

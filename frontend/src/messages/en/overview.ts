import { plural } from "./plural";

export const overview = {
  title: "Overview",
  now: "Now",
  idle: "No turn is in progress.",
  lastActive: "Last active:",
  thinking: "waiting for the model",
  spend: (days: number) => `Spend, ${days} days`,
  today: "today",
  inAWeek: "in 7 days",
  fullest: "Fullest context this week:",
  rss: "Live RSS",
  rssTotal: (n: number) => plural(n, "process", "processes"),
  noProcess: "No process is being sampled. One appears two seconds after it starts.",
  due: (isLate: boolean): string => (isLate ? "was due" : "next run"),
  recent: "Since yesterday",
  quiet: "Nothing has happened since yesterday.",
  sessionsActive: (n: number) => `${plural(n, "session")} active`,
  spent: (cost: string, tokens: string) => `${tokens} tokens, ${cost}`,
  memoryChanged: (file: string, entries: number) =>
    `${file} changed, and holds ${plural(entries, "entry", "entries")}`,
  skillsUsed: "Skills used",
  skillsChanged: "Skills added or edited",
  projectsActive: "Projects worked in",
};

import { plural } from "./plural";

export const overview = {
  title: "Overview",
  attention: "Needs attention",
  allClear: "All clear",
  checked:
    "No failing or late job, spent budget, full memory, growing process or unreadable source.",
  now: "Now",
  idle: "No turn is in progress.",
  lastActive: "Last active:",
  thinking: "waiting for the model",
  spend: (days: number) => `Spend, last ${days} days`,
  today: "today",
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

export const attention = {
  severity: { critical: "Critical", warning: "Warning" },
  source: (source: string, message: string) => `${source}: ${message}`,
  scheduler: (n: number) => `Nothing is firing cron jobs, so ${plural(n, "job")} will not run.`,
  ticksFailing: "The cron scheduler is alive, but its ticks are failing.",
  failed: (name: string) => `The job “${name}” failed on its last run.`,
  undelivered: (name: string) => `The job “${name}” ran, but its result was not delivered.`,
  overdue: (name: string) => `The job “${name}” is overdue.`,
  neverFires: (name: string) => `The job “${name}” is enabled but can never fire.`,
  memory: (file: string, fill: string) => `${file} is ${fill} full.`,
  memoryDetail: "At the limit, the agent has to drop something before it can remember more.",
  growing: (name: string, rate: string) => `${name} is growing at ${rate}.`,
  growingDetail: (rss: string) => `It now holds ${rss}.`,
};

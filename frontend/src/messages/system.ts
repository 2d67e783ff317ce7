import { plural } from "./plural";

export const system = {
  title: "System",
  lead: "Which home is being read, and how the reading is going.",
  dashboard: "This dashboard",
  home: "Hermes home",
  profiles: "Profiles",
  timezone: "Time zone",
  stateDir: "State folder",
  watching: "Changes",
  modes: { events: "Seen through file events", polling: "Seen by polling" },
  sampler: "Sampler",
  sampling: "Running",
  version: "Version",
  collectors: "Collectors",
  topic: "Topic",
  lastRead: "Last read",
  took: "Took",
  ok: "OK",
  idle: "Not read yet",
  problems: (n: number) => plural(n, "problem"),
};

import { count } from "../numbers";
import { changes } from "./changes";
import { context } from "./context";
import { costs } from "./costs";
import { cron } from "./cron";
import { findings } from "./findings";
import { keys } from "./keys";
import { logs } from "./logs";
import { memory } from "./memory";
import { overview } from "./overview";
import { processes } from "./processes";
import { projects } from "./projects";
import { search } from "./search";
import { sessions } from "./sessions";
import { noHome, shell } from "./shell";
import { skills } from "./skills";
import { system } from "./system";
import { transcript } from "./transcript";

export const en = {
  product: "hermes-watch",
  unknown: "unknown",
  never: "never",
  none: "none",
  justNow: "just now",
  loading: "Loading…",
  all: "All",
  status: "Status",
  profile: "Profile",
  noMatch: "Nothing matches these filters.",
  unreadable: "Unknown, since a source could not be read.",
  showAll: (n: number) => `Show all ${count(n)}`,
  andMore: (n: number) => `and ${n} more`,
  units: {
    seconds: (s: number) => `${s}s`,
    minutes: (min: number, s: number) => `${min}m ${s}s`,
    hours: (h: number, min: number) => `${h}h ${min}m`,
    days: (d: number, h: number) => `${d}d ${h}h`,
  },
  shell,
  keys,
  noHome,
  overview,
  findings,
  sessions,
  transcript,
  context,
  search,
  costs,
  cron,
  memory,
  skills,
  changes,
  logs,
  projects,
  processes,
  system,
};

export type Messages = typeof en;

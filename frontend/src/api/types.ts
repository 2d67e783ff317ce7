// schema.d.ts is generated from the server's OpenAPI document by `make types`.
import type { components } from "./schema";

export type Schemas = components["schemas"];
export type Topic =
  | "status"
  | "memory"
  | "skills"
  | "sessions"
  | "conversations"
  | "findings"
  | "logs"
  | "system"
  | "cron"
  | "costs"
  | "projects"
  | "memwatch"
  | "benchmarks";

export type Change = Schemas["Change"];
export type CronJob = Schemas["CronJob"];
export type Finding = Schemas["Finding"];
export type LogRecord = Schemas["LogRecord"];
export type MemoryStore = Schemas["MemoryStore"];
export type Problem = Schemas["Problem"];
export type Run = Schemas["CronRun"];
export type Skill = Schemas["Skill"];
export type Trace = Schemas["TraceSummary"];
export type Series = Schemas["TraceSeries"];
export type Usage = Schemas["Usage"];

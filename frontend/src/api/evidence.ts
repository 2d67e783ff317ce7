import { type Query, queryString, type Request } from "./client";
import type { Schemas, Topic } from "./types";

export type Run = Schemas["CronRun"];
export type Change = Schemas["Change"];
export type LogRecord = Schemas["LogRecord"];

const MOST = 5000;

function request<T>(topic: Topic, query: Query, ...path: string[]): Request<T> {
  return { topic, url: `api/${path.map(encodeURIComponent).join("/")}${queryString(query)}` };
}

export const evidenceApi = {
  runs: (query: Query) =>
    request<Schemas["CronRunPage"]>("cron", { limit: MOST, ...query }, "cron", "runs"),
  job: (id: string, query: Query) => request<Schemas["CronJobDetail"]>("cron", query, "cron", id),
  run: (job: string, id: string, query: Query) =>
    request<Schemas["CronRunDetail"]>("cron", query, "cron", job, "runs", id),
  changes: (kind: Change["kind"], query: Query) =>
    request<Schemas["ChangePage"]>(
      kind === "skill" ? "skills" : "memory",
      { kind, ...query },
      "changes",
    ),
  logs: (query: Query) => request<Schemas["LogPage"]>("logs", query, "logs"),
  logGroups: (query: Query) => request<Schemas["LogGroupPage"]>("logs", query, "logs", "groups"),
  system: (query: Query) => request<Schemas["SystemPage"]>("system", query, "system"),
  tools: (query: Query) => request<Schemas["ToolUsePage"]>("system", query, "system", "tools"),
};

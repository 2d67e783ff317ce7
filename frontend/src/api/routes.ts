// The API's routes, but for those of conversations.
import { type Query, request } from "./client";
import type { Change, Schemas, Topic } from "./types";

/** The most items that the API gives on one page. */
export const MAX_LIMIT = 5000;

function get<Name extends keyof Schemas>(topic: Topic, path: string[], query?: Query) {
  return request<Schemas[Name]>(topic, path, query);
}

/** A list in one page, unless the query has a limit of its own. */
function all<Name extends keyof Schemas>(topic: Topic, path: string[], query?: Query) {
  return get<Name>(topic, path, { ...query, limit: query?.limit ?? MAX_LIMIT });
}

export const api = {
  status: () => get<"Status">("status", ["status"]),
  findings: (query: Query) => all<"FindingPage">("findings", ["findings"], query),
  sessions: (query: Query) => get<"SessionPage">("sessions", ["sessions"], query),
  projects: (query: Query) => all<"ProjectPage">("projects", ["projects"], query),

  memory: (query: Query) => get<"MemoryPage">("memory", ["memory"], query),
  skills: (query: Query) => all<"SkillPage">("skills", ["skills"], query),
  skill: (id: string, query: Query) => get<"SkillDetail">("skills", ["skills", id], query),
  changes: (kind: Change["kind"], query: Query) =>
    get<"ChangePage">(kind === "skill" ? "skills" : "memory", ["changes"], { kind, ...query }),

  cron: (query: Query) => all<"CronPage">("cron", ["cron"], query),
  job: (id: string, query: Query) => get<"CronJobDetail">("cron", ["cron", id], query),
  runs: (query: Query) => all<"CronRunPage">("cron", ["cron", "runs"], query),
  run: (job: string, id: string, query: Query) =>
    get<"CronRunDetail">("cron", ["cron", job, "runs", id], query),

  costs: (query: Query) => all<"CostPage">("costs", ["costs"], query),
  latency: (query: Query) => get<"LatencyPage">("costs", ["costs", "latency"], query),
  budgets: (query: Query) => get<"BudgetPage">("costs", ["costs", "budgets"], query),
  jobCosts: (query: Query) => all<"JobCostPage">("costs", ["costs", "cron"], query),

  traces: (query: Query) => all<"TracePage">("memwatch", ["memwatch"], query),
  trace: (id: string, query: Query) => get<"TraceSummary">("memwatch", ["memwatch", id], query),
  series: (id: string, query: Query) =>
    get<"TraceSeries">("memwatch", ["memwatch", id, "series"], query),
  marks: (id: string, query: Query) =>
    all<"MarkPage">("memwatch", ["memwatch", id, "marks"], query),
  processes: (query: Query) => all<"ProcessPage">("memwatch", ["processes"], query),
  traceGroups: (query: Query) => all<"TraceGroupPage">("memwatch", ["processes", "groups"], query),
  heapDumps: (query: Query) => all<"HeapDumpPage">("memwatch", ["processes", "heapdumps"], query),
  benchmarks: () => all<"BenchmarkPage">("benchmarks", ["benchmarks"]),

  logs: (query: Query) => get<"LogPage">("logs", ["logs"], query),
  logGroups: (query: Query) => get<"LogGroupPage">("logs", ["logs", "groups"], query),
  system: (query: Query) => get<"SystemPage">("system", ["system"], query),
  tools: (query: Query) => get<"ToolUsePage">("system", ["system", "tools"], query),
};

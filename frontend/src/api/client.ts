import type { Schemas, Topic } from "./types";

export type Query = Record<string, string | number | boolean | null | undefined>;

/** A GET whose answer is a T, and changes when `topic` does. */
export interface Request<T> {
  topic: Topic;
  url: string;
  answer?: T;
}

const MOST = 5000;

export function queryString(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, `${value}`])).toString();
  return text && `?${text}`;
}

function request<T>(topic: Topic, query: Query, ...path: string[]): Request<T> {
  const route = ["api", topic, ...path.map(encodeURIComponent)].join("/");
  return { topic, url: route + queryString(query) };
}

export const api = {
  status: () => request<Schemas["Status"]>("status", {}),
  memory: (query: Query) => request<Schemas["MemoryPage"]>("memory", query),
  skills: (query: Query) => request<Schemas["SkillPage"]>("skills", { ...query, limit: MOST }),
  skill: (id: string, query: Query) => request<Schemas["SkillDetail"]>("skills", query, id),
  sessions: (query: Query) => request<Schemas["SessionPage"]>("sessions", query),
  cron: (query: Query) => request<Schemas["CronPage"]>("cron", { ...query, limit: MOST }),
  costs: (query: Query) => request<Schemas["CostPage"]>("costs", { limit: MOST, ...query }),
  latency: (query: Query) => request<Schemas["LatencyPage"]>("costs", query, "latency"),
  budgets: (query: Query) => request<Schemas["BudgetPage"]>("costs", query, "budgets"),
  jobCosts: (query: Query) =>
    request<Schemas["JobCostPage"]>("costs", { ...query, limit: MOST }, "cron"),
  projects: (query: Query) =>
    request<Schemas["ProjectPage"]>("projects", { ...query, limit: MOST }),
  traces: (query: Query) => request<Schemas["TracePage"]>("memwatch", { ...query, limit: MOST }),
  trace: (id: string, query: Query) => request<Schemas["TraceSummary"]>("memwatch", query, id),
  series: (id: string, query: Query) =>
    request<Schemas["TraceSeries"]>("memwatch", query, id, "series"),
};

/** The server answered, and said no. */
export class Refusal extends Error {}

export async function fetchJson<T>(url: string): Promise<T> {
  const response = await fetch(url, { signal: AbortSignal.timeout(60_000) });
  // The token has changed, or the cookie has expired. The page's own address now signs in.
  if (response.headers.get("WWW-Authenticate")?.includes("hermes-watch")) location.reload();
  const body = await response.json();
  if (!response.ok) throw new Refusal(body.detail);
  return body;
}

export function absolute(url: string): string {
  return new URL(url, document.baseURI).href;
}

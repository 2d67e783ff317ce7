import { useEffect } from "react";
import useSWR from "swr";
import { fetchJson, Refusal, type Request } from "./client";
import { coalesce } from "./coalesce";
import { onChange } from "./live";
import type { Problem, Topic } from "./types";

export interface Answer<T> {
  data: T | undefined;
  error: Error | undefined;
}

const REST_MS = 50;
/** For what is costly to answer and rarely changes, while samples arrive every second. */
export const SLOW_REST_MS = 3000;
// These answers also change with the clock (running, overdue, live) or outside the home (git).
const AGES_MS: Partial<Record<Topic, number>> = {
  status: 10_000,
  sessions: 15_000,
  conversations: 15_000,
  findings: 15_000,
  system: 10_000,
  cron: 15_000,
  costs: 60_000,
  projects: 5000,
  memwatch: 15_000,
};
const RETRY_PROBLEM_MS = 1500;

function mayPass(data: unknown): boolean {
  const problems = (data as { problems?: Problem[] } | undefined)?.problems ?? [];
  return problems.some(({ kind }) => ["busy", "unreadable", "partial"].includes(kind));
}

function useLive<T>(
  topic: Topic,
  key: string | null,
  load: () => Promise<T>,
  restMs: number,
): Answer<T> {
  const { data, error, mutate } = useSWR<T, Error>(key, load, {
    keepPreviousData: true,
    dedupingInterval: 0,
    revalidateOnFocus: false,
    errorRetryInterval: RETRY_PROBLEM_MS,
  });
  const ageMs = mayPass(data) ? RETRY_PROBLEM_MS : AGES_MS[topic];
  useEffect(() => {
    const refresh = coalesce(() => mutate(), restMs);
    const timer = ageMs && setInterval(() => document.hidden || refresh(), ageMs);
    const unsubscribe = onChange(topic, refresh);
    return () => {
      clearInterval(timer);
      unsubscribe();
    };
  }, [topic, mutate, restMs, ageMs]);
  // After a refusal, earlier data would answer a different question.
  return { data: error instanceof Refusal ? undefined : data, error };
}

/** The answer to `request`, kept fresh. `restMs` is the least pause between two fetches. */
export function useApi<T>(request: Request<T> | undefined, restMs = REST_MS): Answer<T> {
  const { topic = "status", url = "" } = request ?? {};
  return useLive(topic, url || null, () => fetchJson<T>(url), restMs);
}

/** The answers to several requests on one topic, each under the name of its request. */
export function useApis<T>(
  topic: Topic,
  requests: [string, Request<T>][],
  restMs = REST_MS,
): Answer<Map<string, T>> {
  const load = async () => {
    const answers = requests.map(
      async ([name, { url }]) => [name, await fetchJson<T>(url)] as const,
    );
    return Promise.all(answers);
  };
  const key = JSON.stringify(requests.map(([, { url }]) => url));
  const { data, error } = useLive(topic, key, load, restMs);
  return { data: data && new Map(data), error };
}

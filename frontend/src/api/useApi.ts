import { useEffect } from "react";
import useSWR from "swr";
import type { Refresh } from "./client";
import { fetchJson, Refusal, type Request } from "./client";
import { coalesce } from "./coalesce";
import { onChange } from "./live";
import type { Problem } from "./types";

export interface Answer<T> {
  data: T | undefined;
  error: Error | undefined;
}

const REST_MS = 50;
/** This pause suits an answer that is costly and rarely changes, though its topic often does. */
export const SLOW_REST_MS = 3000;
const RETRY_PROBLEM_MS = 1500;

function hasPassingProblem(data: unknown): boolean {
  const problems = (data as { problems?: Problem[] } | undefined)?.problems ?? [];
  return problems.some(({ kind }) => ["busy", "unreadable", "partial"].includes(kind));
}

function useLive<T>(
  { topic, everyMs }: Partial<Refresh>,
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
  const ageMs = hasPassingProblem(data) ? RETRY_PROBLEM_MS : everyMs;
  useEffect(() => {
    if (!topic) return;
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

/** Returns the answer to `request` and keeps it fresh, with at least `restMs` between fetches. */
export function useApi<T>(request: Request<T> | undefined, restMs = REST_MS): Answer<T> {
  const url = request?.url ?? "";
  return useLive(request ?? {}, url || null, () => fetchJson<T>(url), restMs);
}

/** Returns the answers to several requests on one topic, each under the name of its request. */
export function useApis<T>(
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
  const { data, error } = useLive(requests[0]?.[1] ?? {}, key, load, restMs);
  return { data: data && new Map(data), error };
}

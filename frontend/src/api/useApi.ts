import { useEffect, useState } from "react";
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
/** An answer stands in this long for the next question's, so that a page does not flash. */
const STAND_IN_MS = 2000;

function hasPassingProblem(data: unknown): boolean {
  const problems = (data as { problems?: Problem[] } | undefined)?.problems ?? [];
  return problems.some(({ kind }) => ["busy", "unreadable", "partial"].includes(kind));
}

/** Tells whether `isWaiting` has been true for too long. */
function useIsOverdue(isWaiting: boolean): boolean {
  const [isOverdue, setOverdue] = useState(false);
  useEffect(() => {
    if (!isWaiting) return;
    const timer = setTimeout(() => setOverdue(true), STAND_IN_MS);
    return () => {
      clearTimeout(timer);
      setOverdue(false);
    };
  }, [isWaiting]);
  return isWaiting && isOverdue;
}

function useLive<T>(
  { topic, otherTopics, everyMs }: Partial<Refresh>,
  key: string | null,
  load: () => Promise<T>,
  restMs: number,
): Answer<T> {
  const loadWithKey = async () => ({ key, answer: await load() });
  const {
    data: last,
    error,
    mutate,
  } = useSWR<{ key: string | null; answer: T }, Error>(key, loadWithKey, {
    keepPreviousData: true,
    dedupingInterval: 0,
    revalidateOnFocus: false,
    errorRetryInterval: RETRY_PROBLEM_MS,
  });
  const isForAnotherQuestion = key !== null && last !== undefined && last.key !== key;
  const isOverdue = useIsOverdue(isForAnotherQuestion);
  const isVoid = error instanceof Refusal || isOverdue || (isForAnotherQuestion && error);
  const data = isVoid ? undefined : last?.answer;
  const ageMs = hasPassingProblem(data) ? RETRY_PROBLEM_MS : everyMs;
  useEffect(() => {
    if (!topic) return;
    const refresh = coalesce(() => mutate(), restMs);
    const timer = ageMs && setInterval(() => document.hidden || refresh(), ageMs);
    const subscriptions = [topic, ...(otherTopics ?? [])].map((each) => onChange(each, refresh));
    return () => {
      clearInterval(timer);
      for (const unsubscribe of subscriptions) unsubscribe();
    };
  }, [topic, otherTopics, mutate, restMs, ageMs]);
  return { data, error };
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

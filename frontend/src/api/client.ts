import type { Topic } from "./types";

/** A list of values repeats its parameter. */
export type Query = Record<string, string | string[] | number | boolean | null | undefined>;

/** An answer is fetched again whenever the server announces `topic`. */
export interface Refresh {
  topic: Topic;
  /** These count as well. The list must be a constant. */
  otherTopics?: Topic[];
  /** An answer that can change with no announcement is also fetched at this interval. */
  everyMs?: number;
}

/** This describes a GET request. `answer` is never set, and only carries the answer's type. */
export interface Request<T> extends Refresh {
  url: string;
  answer?: T;
}

export function queryString(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const pairs = given.flatMap(([name, value]) => [value].flat().map((each) => [name, `${each}`]));
  const text = new URLSearchParams(pairs).toString();
  return text && `?${text}`;
}

/** The server answered with an error status. The message is the reason that it gave. */
export class Refusal extends Error {}

export async function fetchJson<T>(url: string, method = "GET"): Promise<T> {
  const response = await fetch(url, { method, signal: AbortSignal.timeout(60_000) });
  // The token has changed, or the cookie has expired. The page's own address now signs in.
  if (response.headers.get("WWW-Authenticate")?.includes("hermes-watch")) location.reload();
  const body = await response.json();
  if (!response.ok) throw new Refusal(body.detail);
  return body;
}

export function absolute(url: string): string {
  return new URL(url, document.baseURI).href;
}

import type { Topic } from "./types";

export type Query = Record<string, string | number | boolean | null | undefined>;

/** A GET whose answer is a T, and changes when `topic` does. */
export interface Request<T> {
  topic: Topic;
  url: string;
  answer?: T;
}

export function queryString(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, `${value}`])).toString();
  return text && `?${text}`;
}

/** `path` is what follows /api, a segment at a time, so that an id can hold anything. */
export function request<T>(topic: Topic, path: (string | number)[], query: Query = {}): Request<T> {
  return { topic, url: `api/${path.map(encodeURIComponent).join("/")}${queryString(query)}` };
}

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

import { useEffect } from "react";
import { type Cache, type Middleware, useSWRConfig } from "swr";

// The answers of the last few pages are kept, so that Back draws at once.
const MOST_IDLE = 40;

const readers = new Map<string, number>();
/** Nothing on the page reads these URLs. The one that has been unread the longest comes first. */
const idle = new Set<string>();

function read(url: string, cache: Cache): () => void {
  readers.set(url, (readers.get(url) ?? 0) + 1);
  idle.delete(url);
  return () => {
    const left = (readers.get(url) ?? 1) - 1;
    if (left) {
      readers.set(url, left);
      return;
    }
    readers.delete(url);
    idle.add(url);
    for (const old of [...idle].slice(0, -MOST_IDLE)) {
      idle.delete(old);
      cache.delete(old);
    }
  };
}

/** SWR keeps every answer for good, and a live chart asks for a new URL each minute. */
export const forgetOldAnswers: Middleware = (useNext) => (key, fetcher, config) => {
  const { cache } = useSWRConfig();
  const url = typeof key === "string" ? key : undefined;
  useEffect(() => (url ? read(url, cache) : undefined), [url, cache]);
  return useNext(key, fetcher, config);
};

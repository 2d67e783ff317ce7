const LONGEST_REST_MS = 1000;

/**
 * Runs `task` when asked, one run at a time, with `restMs` between runs. Requests made meanwhile
 * become one more run, and the rest doubles while they keep coming. So a stream of writes neither
 * floods the server nor loses its last write.
 */
export function coalesce(task: () => Promise<unknown>, restMs: number): () => void {
  const longestMs = Math.max(LONGEST_REST_MS, 4 * restMs);
  let busy = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    for (let rest = restMs; wanted; rest = Math.min(2 * rest, longestMs)) {
      wanted = false;
      await task().catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    busy = false;
  };
}

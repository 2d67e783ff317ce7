/**
 * Runs `task` when asked, one run at a time, with `restMs` between runs. Requests made meanwhile
 * become one more run, so a stream of writes neither floods the server nor loses its last write.
 */
export function coalesce(task: () => Promise<unknown>, restMs: number): () => void {
  let busy = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    while (wanted) {
      wanted = false;
      await task().catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, restMs));
    }
    busy = false;
  };
}

import { useEffect, useSyncExternalStore } from "react";
import { queryString, Refusal } from "./client";
import { keepOpen } from "./socket";
import type { Schemas } from "./types";

type Counts = Schemas["OpenFindings"];

/** With no hours, it wakes the finding. The server announces the change. */
export async function snooze(id: string, hours?: number): Promise<void> {
  const response = await fetch(`api/findings/${id}/snooze${queryString({ hours })}`, {
    method: hours ? "PUT" : "DELETE",
  });
  if (!response.ok) throw new Refusal((await response.json()).detail);
}

const listeners = new Set<() => void>();
let counts: Counts | undefined;

function follow(profile: string | undefined): () => void {
  return keepOpen<Counts>(`api/findings/ws${queryString({ profile })}`, {
    onMessage: (message) => {
      counts = message;
      for (const listener of listeners) listener();
    },
  });
}

/** The counts are pushed, so that a hidden tab can show them and still fetch nothing. */
export function useFollowedCounts(profile: string | undefined): void {
  useEffect(() => follow(profile), [profile]);
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useCounts(): Counts | undefined {
  return useSyncExternalStore(subscribe, () => counts);
}

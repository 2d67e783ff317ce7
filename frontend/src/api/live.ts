import { useSyncExternalStore } from "react";
import { keepOpen } from "./socket";
import type { Topic } from "./types";

type Connection = { state: "connecting" | "live" } | { state: "lost"; since: number };

const listeners = new Set<{ topic: Topic; refresh: () => void }>();
const connectionListeners = new Set<() => void>();
let connection: Connection = { state: "connecting" };

export function onChange(topic: Topic, refresh: () => void): () => void {
  const listener = { topic, refresh };
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function refresh(topics?: Topic[]): void {
  // A hidden tab fetches nothing, and catches up when it is shown.
  if (document.hidden) return;
  for (const listener of listeners) {
    if (!topics || topics.includes(listener.topic)) listener.refresh();
  }
}

function setConnection(next: Connection): void {
  connection = next;
  for (const listener of connectionListeners) listener();
}

export function connect(): void {
  document.addEventListener("visibilitychange", () => refresh());
  keepOpen<{ type: string; topics: Topic[] }>("ws", {
    onOpen: () => {
      setConnection({ state: "live" });
      refresh();
    },
    onMessage: ({ type, topics }) => type === "changed" && refresh(topics),
    onLost: () =>
      connection.state !== "lost" && setConnection({ state: "lost", since: Date.now() }),
  });
}

function subscribeToConnection(listener: () => void): () => void {
  connectionListeners.add(listener);
  return () => connectionListeners.delete(listener);
}

export function useConnection(): Connection {
  return useSyncExternalStore(subscribeToConnection, () => connection);
}

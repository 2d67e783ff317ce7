import { useSyncExternalStore } from "react";
import { absolute } from "./client";
import type { Topic } from "./types";

export type Connection = { state: "connecting" | "live" } | { state: "lost"; since: number };

const RETRY_MS = [250, 500, 1000, 2000, 3000];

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

function open(failures: number): void {
  const socket = new WebSocket(absolute("ws").replace(/^http/, "ws"));
  let attempt = failures;
  socket.onopen = () => {
    attempt = 0;
    setConnection({ state: "live" });
    refresh();
  };
  socket.onmessage = (event) => {
    const message = JSON.parse(event.data);
    if (message.type === "changed") refresh(message.topics);
  };
  socket.onclose = () => {
    if (connection.state !== "lost") setConnection({ state: "lost", since: Date.now() });
    setTimeout(() => open(attempt + 1), RETRY_MS[attempt] ?? RETRY_MS.at(-1));
  };
}

export function connect(): void {
  document.addEventListener("visibilitychange", () => refresh());
  open(0);
}

function subscribeToConnection(listener: () => void): () => void {
  connectionListeners.add(listener);
  return () => connectionListeners.delete(listener);
}

export function useConnection(): Connection {
  return useSyncExternalStore(subscribeToConnection, () => connection);
}

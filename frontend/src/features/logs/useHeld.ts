import { useState, useSyncExternalStore } from "react";

const SCROLLED_PX = 120;

function subscribe(listener: () => void): () => void {
  const events = ["scroll", "selectionchange"];
  for (const event of events) document.addEventListener(event, listener);
  return () => {
    for (const event of events) document.removeEventListener(event, listener);
  };
}

function isReading(): boolean {
  const selection = getSelection();
  const inLog = selection?.anchorNode?.parentElement?.closest(".log");
  return window.scrollY > SCROLLED_PX || Boolean(inLog && !selection?.isCollapsed);
}

/** Returns `latest`, but freezes it while the reader pauses, scrolls or selects under one `key`. */
export function useHeld<T>(key: string, latest: T | undefined, isPaused: boolean): T | undefined {
  const [held, setHeld] = useState<{ key: string; value: T }>();
  const holds = useSyncExternalStore(subscribe, isReading) || isPaused;
  if (holds && !held && latest) setHeld({ key, value: latest });
  if (!holds && held) setHeld(undefined);
  return held?.key === key ? held.value : latest;
}

import type { Virtualizer } from "@tanstack/react-virtual";
import { useLayoutEffect } from "react";

const SETTLE_MS = 1500;
const USER_EVENTS = ["wheel", "touchstart", "pointerdown", "keydown"];

/** Brings the word marked in a row into view, and holds it there while the rows find their heights. */
export function useRevealMatch(
  list: Virtualizer<HTMLDivElement, Element>,
  position: number | undefined,
) {
  useLayoutEffect(() => {
    const scroller = list.scrollElement;
    if (position === undefined || !scroller) return;
    const ending = new AbortController();
    const end = () => ending.abort();
    let timer: number | undefined;
    const reveal = () => {
      const [row, before] = [scroller.querySelector("[aria-current]"), scroller.scrollTop];
      const mark = row?.querySelector("mark");
      if (row instanceof HTMLElement) {
        // A row that has just grown would be dropped as scrolled past, if its old height stood.
        list.resizeItem(position, row.offsetHeight);
        (mark ?? row).scrollIntoView({ block: mark ? "center" : "nearest" });
        // This also ends the list's own approach to the row.
        list.scrollToOffset(scroller.scrollTop);
      } else list.scrollToIndex(position, { align: "start" });
      // A long text is fetched whole, so its mark can come much later.
      const isReady = row && !row.querySelector(".rest[aria-busy]");
      if (timer && isReady && scroller.scrollTop === before) return;
      clearTimeout(timer);
      timer = isReady ? window.setTimeout(end, SETTLE_MS) : undefined;
    };
    const changes = new MutationObserver(reveal);
    changes.observe(scroller, { subtree: true, childList: true, attributeFilter: ["style"] });
    ending.signal.addEventListener("abort", () => changes.disconnect());
    for (const name of USER_EVENTS) window.addEventListener(name, end, { signal: ending.signal });
    reveal();
    return end;
  }, [list, position]);
}

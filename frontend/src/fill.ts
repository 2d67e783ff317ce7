import type { MemoryStore } from "./api/types";

export const NEARLY_FULL = 0.9;

/** The share of a memory store's limit that is used. */
export function fillOf({ chars, limit }: MemoryStore): number | null {
  return chars === null || !limit ? null : chars / limit;
}

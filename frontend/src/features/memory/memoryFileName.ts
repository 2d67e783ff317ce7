import type { MemoryStore } from "./api";
import { m } from "./messages";

export function memoryFileName(store: MemoryStore["store"]): string {
  return m.memory.files[store];
}

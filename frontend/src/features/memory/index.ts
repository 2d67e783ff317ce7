import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";
import { m } from "./messages";
import { useMemoryMatches } from "./useMemoryMatches";

export { memoryApi } from "./api";
export { memoryFileName } from "./memoryFileName";

export const memory = {
  sections: [
    { path: "memory", title: m.memory.title, List: lazyPage("Memory", () => import("./Memory")) },
  ],
  findings: findingWordings,
  search: { title: m.memory.title, order: 2, useMatches: useMemoryMatches },
} satisfies Feature;

import type { Feature } from "../../feature";
import { findingWordings } from "./findings";

export { findingsApi } from "./api";
export { BrowserTab } from "./BrowserTab";
export { NeedsAttention } from "./NeedsAttention";
export { useWordFinding } from "./useWordFinding";

export const findings = {
  findings: findingWordings,
} satisfies Feature;

import { lazy } from "react";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";

export { machinesApi } from "./api";
// Most users have one machine, and never download this panel.
export const Machines = lazy(async () => ({ default: (await import("./Machines")).Machines }));

export const machines = {
  findings: findingWordings,
} satisfies Feature;

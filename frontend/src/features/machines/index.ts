import type { Feature } from "../../feature";
import { findingWordings } from "./findings";

export { machinesApi } from "./api";
export { Machines } from "./Machines";

export const machines = {
  findings: findingWordings,
} satisfies Feature;

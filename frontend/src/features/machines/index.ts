import { lazyPart } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";

export { machinesApi } from "./api";
// Most users have one machine, and never download this panel.
export const Machines = lazyPart("Machines", () => import("./Machines"));

export const machines = {
  findings: findingWordings,
} satisfies Feature;

import type { Feature } from "../../feature";
import { findingWordings } from "./findings";

export const turns = { findings: findingWordings } satisfies Feature;

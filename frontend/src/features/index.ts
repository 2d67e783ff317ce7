import type { Finding } from "../api/types";
import type { Feature } from "../feature";
import { activity } from "./activity";
import { conversations } from "./conversations";
import { costs } from "./costs";
import { cron } from "./cron";
import { events } from "./events";
import { findings } from "./findings";
import { logs } from "./logs";
import { machines } from "./machines";
import { memory } from "./memory";
import { memwatch } from "./memwatch";
import { overview } from "./overview";
import { projects } from "./projects";
import { skills } from "./skills";
import { system } from "./system";
import { turns } from "./turns";

// The menu follows this order. A feature that only lends parts to others needs no entry.
const declared = [
  overview,
  conversations,
  activity,
  turns,
  events,
  costs,
  cron,
  memory,
  skills,
  projects,
  memwatch,
  logs,
  system,
  findings,
  machines,
] as const;

export const FEATURES: Feature[] = [...declared];
export const SECTIONS = FEATURES.flatMap(({ sections = [] }) => sections);
export const TABS = FEATURES.flatMap(({ tabs = [] }) => tabs);

type WordedKinds<Each> = Each extends { findings: infer Wordings } ? keyof Wordings : never;
type MustBeEmpty<Kinds extends never> = Kinds;

/** If tsc fails here, it names a kind of finding that no feature has put into words. */
export type KindsWithoutWording = MustBeEmpty<
  Exclude<Finding["kind"], WordedKinds<(typeof declared)[number]>>
>;

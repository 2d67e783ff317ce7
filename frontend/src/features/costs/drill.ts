// This file reads the page's filters, and decides where a click on a row leads.
import type { Query } from "../../api/client";
import { useHref, useParams } from "../../url";
import { m } from "./messages";

export type Dimension = keyof typeof m.costs.by;

const FILTERS = [
  "model",
  "provider",
  "source",
  "task",
  "project",
  "cron_job",
  "conversation",
] as const;
const HOUR_MS = 3_600_000;
const NEXT: Dimension[] = ["conversation", "task", "model", "day"];

export function useFilters(): Query {
  const [params] = useParams();
  return Object.fromEntries(FILTERS.map((name) => [name, params[name]]));
}

/** Makes links to this page that keep its filters and its period. */
export function useCostsHref(): (changes: Query) => string {
  const [{ since, until, by, measure }] = useParams();
  const [href, filters] = [useHref(), useFilters()];
  return (changes) => href("/costs", { ...filters, since, until, by, measure, ...changes });
}

/** Narrows to one row, and groups by something that is not yet narrowed. */
export function drill(by: Dimension, key: string, filters: Query): Query | undefined {
  if ((by === "day" || by === "hour") && key === "unknown") return undefined;
  const next = NEXT.find((each) => each !== by && !filters[each]) ?? "day";
  if (by === "hour") {
    return { since: key, until: new Date(Date.parse(key) + HOUR_MS).toISOString(), by: next };
  }
  return { ...(by === "day" ? { since: key, until: key } : { [by]: key }), by: next };
}

export function nameOf(by: string, { key, label }: { key: string; label: string | null }): string {
  if (key === "none" && by === "project") return m.noProject;
  if (key === "none" && by === "cron_job") return m.costs.noJob;
  if (by === "hour" && key !== "unknown") return key.slice(0, 16).replace("T", " ");
  return label ?? (key === "unknown" ? m.unknown : key);
}

import type { Schemas, Usage } from "../../api/types";
import { addDays } from "../../format";

export type Measure = "cost_usd" | "total_tokens";

interface Stack {
  days: string[];
  /** The largest layer comes first. `key` is null for the models that are folded together. */
  layers: { key: string | null; usage: (Usage | undefined)[]; total: Usage }[];
}

const MOST_LAYERS = 6;
const MOST_DAYS = 3660;

export function addUsage(parts: Usage[]): Usage | undefined {
  const fields = Object.keys(parts[0] ?? {}) as (keyof Usage)[];
  const sums = fields.map((field) => {
    const known = parts.map((part) => part[field]).filter((value) => typeof value === "number");
    return [field, known.length ? known.reduce((a, b) => a + b) : null];
  });
  return parts.length ? Object.fromEntries(sums) : undefined;
}

/** Adds up the days from `first` on. Usage of an unknown day is not among them. */
export function sumSince(rows: Schemas["CostRow"][], first: string): Usage | undefined {
  return addUsage(rows.filter(({ key }) => key !== "unknown" && key >= first));
}

/** Divides each day from `first` to `last` by the rows' parts. Quiet days keep their place. */
export function stackDays(rows: Schemas["CostRow"][], first: string, last: string): Stack {
  const days: string[] = [];
  for (let day = last; day >= first && days.length < MOST_DAYS; day = addDays(day, -1)) {
    days.unshift(day);
  }
  const partsByDay = new Map(rows.map((row) => [row.key, row.parts ?? []]));
  const layer = (key: string | null, members: string[]) => {
    const usage = days.map((day) =>
      addUsage(partsByDay.get(day)?.filter((part) => members.includes(part.key)) ?? []),
    );
    return { key, usage, total: addUsage(usage.filter((part) => part !== undefined)) as Usage };
  };
  const keys = new Set(days.flatMap((day) => partsByDay.get(day)?.map((part) => part.key) ?? []));
  const layers = [...keys]
    .map((key) => layer(key, [key]))
    .sort((a, b) => (b.total.cost_usd ?? 0) - (a.total.cost_usd ?? 0));
  if (layers.length <= MOST_LAYERS) return { days, layers };
  const folded = layers.slice(MOST_LAYERS - 1).map(({ key }) => key as string);
  return { days, layers: [...layers.slice(0, MOST_LAYERS - 1), layer(null, folded)] };
}

// From API answers to chart columns.
import type { Schemas, Series, Usage } from "../api/types";
import { addDays } from "../format";

export type Values = (number | null)[];

/** Adds a null inside each gap, which breaks the line there. */
export function withGaps(series: Series, columns: Values[]): [number[], ...Values[]] {
  const times: number[] = [];
  const broken: Values[] = columns.map(() => []);
  let gap = 0;
  series.t.forEach((t, index) => {
    let middle: number | undefined;
    for (; (series.gaps[gap]?.[1] ?? Infinity) <= t; gap++) {
      const [from, to] = series.gaps[gap] as [number, number];
      middle = (from + to) / 2;
    }
    const isBreak = middle !== undefined && index > 0;
    times.push(...(isBreak ? [middle as number, t] : [t]));
    broken.forEach((values, column) => {
      if (isBreak) values.push(null);
      values.push(columns[column]?.[index] ?? null);
    });
  });
  return [times, ...broken];
}

export type Measure = "cost_usd" | "total_tokens";

interface Stack {
  days: string[];
  /** The largest first. `key` is null for the models that are folded together. */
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

/** Every day from `first` to `last`, the quiet ones too, divided by the rows' parts. */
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

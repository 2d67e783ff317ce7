import type { Series } from "./api";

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

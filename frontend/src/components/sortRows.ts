export type SortValue = string | number | null | undefined;

/** Unknown values go last in both directions: unknown is not the smallest. */
export function sortRows<Row>(
  rows: Row[],
  value: (row: Row) => SortValue,
  descending: boolean,
): Row[] {
  return rows.toSorted((first, second) => {
    const [a, b] = [value(first), value(second)];
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    const order = typeof a === "number" ? a - Number(b) : a.localeCompare(`${b}`);
    return descending ? -order : order;
  });
}

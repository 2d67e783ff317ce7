const COLOURS = [0, 1, 2, 3, 4, 5];

/** The colours that each dimension's keys have had since the tab was opened. */
const given = new Map<string, Map<string | null, number>>();

/** Returns a distinct colour for each key, and the same as before wherever that is possible. */
export function layerColours(dimension: string, keys: (string | null)[]): number[] {
  const known = given.get(dimension) ?? new Map<string | null, number>();
  given.set(dimension, known);
  const taken = new Set<number>();
  const kept = keys.map((key) => {
    const colour = known.get(key);
    return colour !== undefined && !taken.has(colour) && taken.add(colour) ? colour : undefined;
  });
  return keys.map((key, index) => {
    const free = COLOURS.filter((colour) => !taken.has(colour));
    const unused = free.find((colour) => ![...known.values()].includes(colour));
    const colour = kept[index] ?? unused ?? free[0] ?? 0;
    taken.add(colour);
    if (!known.has(key)) known.set(key, colour);
    return colour;
  });
}

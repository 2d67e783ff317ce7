import { expect, test } from "vitest";
import type { Series } from "./api";
import { withGaps } from "./withGaps";

test("a line breaks inside a gap, and not for a gap before its start", () => {
  const gaps = [
    [0, 100],
    [101, 201],
  ];
  const series = { t: [100, 101, 201], gaps } as Series;
  expect(withGaps(series, [[1, 2, 3]])).toEqual([
    [100, 101, 151, 201],
    [1, 2, null, 3],
  ]);
});

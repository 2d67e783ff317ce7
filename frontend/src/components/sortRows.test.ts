import { expect, test } from "vitest";
import { sortRows } from "./sortRows";

test("unknown values go last in both directions", () => {
  const rows = [10, null, 0, 9];
  expect(sortRows(rows, (row) => row, false)).toEqual([0, 9, 10, null]);
  expect(sortRows(rows, (row) => row, true)).toEqual([10, 9, 0, null]);
});

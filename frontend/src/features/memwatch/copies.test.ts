import { expect, test } from "vitest";
import { foldCopies, type Running } from "./copies";

function row(pid: number, depth: number, first_copy_pid?: number): Running {
  const own = { processes: 1, rss_kb: 10, cpu_percent: null, threads: 2, descriptors: 3 };
  const repeated = first_copy_pid !== undefined;
  return { pid, depth, own, tree: own, repeated, first_copy_pid } as Running;
}

test("copies become one row with their sums, without their descendants", () => {
  const rows = [row(1, 0), row(2, 1, 2), row(3, 2), row(4, 1), row(5, 2), row(6, 1, 2), row(7, 2)];
  const folded = foldCopies(rows);
  expect(folded.map(({ pid }) => pid)).toEqual([1, 2, 4, 5]);
  expect(folded[1]?.tree).toMatchObject({ rss_kb: 20, threads: 4, cpu_percent: null });
});

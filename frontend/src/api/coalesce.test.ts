import { expect, test, vi } from "vitest";
import { coalesce } from "./coalesce";

test("a burst becomes a first run and one more that sees its last write", async () => {
  vi.useFakeTimers();
  let written = 0;
  const seen: number[] = [];
  const refresh = coalesce(async () => seen.push(written), 50);
  for (written = 1; written < 10; written++) refresh();
  await vi.runAllTimersAsync();
  expect(seen).toEqual([1, 10]);
});

test("a failed run does not stop later ones", async () => {
  vi.useFakeTimers();
  const task = vi.fn().mockRejectedValue(new Error("offline"));
  const refresh = coalesce(task, 50);
  refresh();
  await vi.runAllTimersAsync();
  refresh();
  expect(task).toHaveBeenCalledTimes(2);
});

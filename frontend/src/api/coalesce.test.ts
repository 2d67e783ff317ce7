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

test("a steady stream slows to a run a second, and the next lone write is not kept waiting", async () => {
  vi.useFakeTimers();
  const task = vi.fn().mockResolvedValue(null);
  const refresh = coalesce(task, 50);
  const stream = setInterval(refresh, 20);
  await vi.advanceTimersByTimeAsync(5000);
  task.mockClear();
  await vi.advanceTimersByTimeAsync(10_000);
  expect(task).toHaveBeenCalledTimes(10);
  clearInterval(stream);
  await vi.runAllTimersAsync();
  task.mockClear();
  refresh();
  expect(task).toHaveBeenCalledOnce();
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

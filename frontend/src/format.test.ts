import { expect, test } from "vitest";
import type { Usage } from "./api/types";
import { addDays, cost, count, dayIn, duration, megabytes, percent, size, tokens } from "./format";

test.each([count, tokens, percent, megabytes, size])("unknown is never 0", (format) => {
  expect(format(null)).toBe("unknown");
  expect(format(0)).toMatch(/^0/);
});

test.each<[Partial<Usage>, string]>([
  [{ cost_usd: 1234.5 }, "$1,234.50"],
  [{ cost_usd: 0.00042 }, "$0.00042"],
  [{ cost_usd: 0 }, "$0.00"],
  [{ cost_usd: null }, "unknown"],
  [{ cost_usd: null, unpriced_tokens: 9 }, "unpriced"],
  [{ cost_usd: 0, unpriced_tokens: 9, included_tokens: 9 }, "unpriced"],
  [{ cost_usd: 0, included_tokens: 9 }, "included"],
  [{ cost_usd: 0, unpriced_tokens: 9, included_tokens: 9000 }, "included+"],
  [{ cost_usd: 2, unpriced_tokens: 9 }, "$2.00+"],
  [{ cost_usd: 2, partly_priced_tokens: 9 }, "$2.00+"],
])("%j costs %s", (usage, text) => {
  expect(cost(usage as Usage)).toBe(text);
});

test("a store reads 100% only when it is full", () => {
  expect([0.29, 0.999, 1].map(percent)).toEqual(["29%", "99%", "100%"]);
});

test("a size takes the unit that suits it", () => {
  expect([512, 2 ** 20, 10.5 * 2 ** 30].map(size)).toEqual(["0.5 kB", "1 MB", "10.5 GB"]);
});

test("a duration carries into the next unit", () => {
  expect([59.6, 3599, 90_000].map(duration)).toEqual(["1m 0s", "59m 59s", "1d 1h"]);
});

test("days follow the zone and the calendar", () => {
  expect(dayIn(Date.parse("2026-01-05T18:20:00Z"), "Asia/Kathmandu")).toBe("2026-01-06");
  expect(addDays("2028-03-01", -1)).toBe("2028-02-29");
});
